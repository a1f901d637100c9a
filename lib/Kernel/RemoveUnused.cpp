// Drops the constants and kernels that nothing mentions, and the variables that are only ever assigned to. nvcc warns
// of them all.
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Passes.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace systole {
namespace {

bool assignsTo(const Instruction &instruction, const std::string &variable) {
  const auto *assign = std::get_if<Assign>(&instruction);
  const Code *whole = assign ? variableOf(assign->target) : nullptr;
  return whole && whole->text == variable && assign->target.type.isPure && assign->value.type.isPure;
}

bool isRead(std::span<Instruction> instructions, const std::string &variable) {
  return std::ranges::any_of(instructions, [&](Instruction &instruction) {
    if (assignsTo(instruction, variable))
      return false;
    NameSet mentioned;
    addMentions(instruction, mentioned);
    return mentioned.contains(variable) ||
           std::ranges::any_of(blocksOf(instruction), [&](Block *block) { return isRead(*block, variable); });
  });
}

void removeAssignments(Block &block, size_t first, const std::string &variable) {
  const auto assigns = [&](const Instruction &instruction) { return assignsTo(instruction, variable); };
  block.erase(std::remove_if(block.begin() + static_cast<std::ptrdiff_t>(first), block.end(), assigns), block.end());
  for (Instruction &instruction : std::span(block).subspan(first))
    for (Block *inner : blocksOf(instruction))
      removeAssignments(*inner, 0, variable);
}

/// Whether it has removed any.
bool removeUnread(Block &block) {
  bool any = false;
  for (size_t i = block.size(); i-- > 0;) {
    for (Block *inner : blocksOf(block[i]))
      any |= removeUnread(*inner);
    const auto *declare = std::get_if<Declare>(&block[i]);
    const bool holdsNumbers = declare && declare->variable.element && !declare->type.starts_with("const") &&
                              declare->variable.subscripts == std::ssize(declare->extents);
    if (!holdsNumbers || (declare->value && !declare->value->type.isPure) ||
        isRead(std::span(block).subspan(i + 1), declare->name))
      continue;
    removeAssignments(block, i + 1, std::string(declare->name));
    block.erase(block.begin() + static_cast<std::ptrdiff_t>(i));
    any = true;
  }
  return any;
}

/// Gives the names from outside the block that it still mentions.
NameSet removeUnmentioned(Block &block) {
  NameSet mentioned;
  Block kept;
  for (Instruction &instruction : block | std::views::reverse) {
    const auto *declare = std::get_if<Declare>(&instruction);
    if (declare && !mentioned.erase(declare->name) && declare->value && declare->type.starts_with("const"))
      continue;
    NameSet inside;
    for (Block *inner : blocksOf(instruction))
      inside.merge(removeUnmentioned(*inner));
    if (auto *visit = std::get_if<Visit>(&instruction))
      for (Parameter &parameter : visit->parameters)
        if (!inside.erase(parameter.name))
          parameter.name.clear();
    addMentions(instruction, inside);
    if (const auto *loop = std::get_if<For>(&instruction); loop && loop->counter)
      inside.erase(loop->counter->name);
    mentioned.merge(inside);
    kept.push_back(std::move(instruction));
  }
  std::ranges::reverse(kept);
  block = std::move(kept);
  return mentioned;
}

} // namespace

void removeUnused(Block &body) {
  do
    removeUnmentioned(body);
  while (removeUnread(body));
}

void markUnreached(Program &program) {
  NameSet mentioned = namesIn(program.launcher.body);
  for (Function &function : program.functions | std::views::reverse) {
    // One without a purpose, such as `combine`, is there for the runtime's templates.
    function.isReached = function.purpose.empty() || mentioned.contains(function.name);
    if (function.isReached)
      mentioned.merge(namesIn(function.body));
  }
}

} // namespace systole
