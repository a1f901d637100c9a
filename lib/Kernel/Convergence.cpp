// A shuffle that only some lanes of a warp reach hangs or gives garbage, and no test need show it.
#include "systole/Kernel/Kernel.h"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace systole {
namespace {

bool isCollective(const Code &code) {
  return code.kind == Code::Member ? code.text == "store" : code.text.starts_with("__shfl");
}

/// What may differ between the lanes of a warp, at one point of a function.
struct Divergence {
  std::set<std::string> names = {"threadIdx", "laneIndex"};
  bool here = false, returned = false, broken = false; // only some lanes are here, have returned, have left the loop

  bool reaches(const Code &code) const {
    return code.has([&](const Code &part) {
      if (part.kind == Code::Member)
        return part.text == "next" || part.text == "find" || part.text == "findRimCell";
      return names.contains(part.text);
    });
  }

  void check(const Code &code, bool partial) const {
    if (partial && isCollective(code))
      throw std::logic_error("only some lanes of a warp would reach " + code.text);
    const bool skips = code.kind == Code::Conditional || code.text == "&&" || code.text == "||";
    for (size_t i = 0; i < code.operands.size(); ++i)
      check(code.operands[i], partial || (skips && i > 0 && reaches(code.operands[0])));
  }

  /// True if the instruction leaves its block for good.
  bool follow(Instruction &instruction) {
    const auto *loop = std::get_if<For>(&instruction);
    if (loop && loop->counter) // A variable of an earlier block may have had its name.
      names.erase(loop->counter->name);
    const std::vector<const Code *> parts = codeOf(instruction);
    const bool partial = here || returned || broken;
    const bool differs = std::ranges::any_of(parts, [&](const Code *code) { return reaches(*code); });
    for (const Code *code : parts)
      check(*code, partial);
    if (const auto *declare = std::get_if<Declare>(&instruction))
      differs ? void(names.insert(declare->name)) : void(names.erase(declare->name));
    if (const auto *assign = std::get_if<Assign>(&instruction); assign && (differs || partial)) {
      const Code *variable = &assign->target;
      while (variable->kind != Code::Atom)
        variable = variable->operands.data();
      names.insert(variable->text);
    }
    if (const auto *leave = std::get_if<Leave>(&instruction)) {
      (leave->keyword == "return" ? returned : broken) |= here;
      return true;
    }
    for (Block *block : blocksOf(instruction))
      enter(*block, differs || std::holds_alternative<Visit>(instruction), loop != nullptr);
    return false;
  }

  void enter(Block &block, bool differs, bool loops) {
    const Divergence before = *this;
    here |= differs;
    bool leaves = false;
    for (int pass = 0; pass < (loops ? 2 : 1); ++pass) // The second sees what the first iteration did.
      for (Instruction &instruction : block)
        leaves = follow(instruction);
    here = before.here;
    broken = loops ? before.broken : broken;
    if (leaves && !here && !differs && !loops)
      returned = before.returned;
  }
};

} // namespace

void verify(Function function) { Divergence().enter(function.body, false, false); }

} // namespace systole
