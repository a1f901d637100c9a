// Removes what is left over from lowering and simplifying: empty loops and branches, braces that hide nothing, blank
// lines that part nothing, and temporaries that only pass a value on.
#include "Typing.h"
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Passes.h"

#include <algorithm>
#include <span>

namespace systole {
namespace {

bool isComment(const Instruction &instruction) { return std::holds_alternative<Comment>(instruction); }
bool isBlank(const Instruction &instruction) {
  return isComment(instruction) && std::get<Comment>(instruction).text.empty();
}
bool doesNothing(const Block &block) { return std::ranges::all_of(block, isComment); }

bool doesNothing(const Instruction &instruction) {
  if (const auto *loop = std::get_if<For>(&instruction))
    return loop->counter && loop->test.type.isPure &&
           !loop->step.has([](const Code &part) { return part.kind == Code::Call && !part.type.isPure; }) &&
           doesNothing(loop->body);
  if (const auto *branch = std::get_if<If>(&instruction))
    return branch->test.type.isPure && doesNothing(branch->then) && doesNothing(branch->otherwise);
  const auto *assign = std::get_if<Assign>(&instruction);
  return assign && assign->target == assign->value && assign->value.type.isPure;
}

/// Whether `inner` may stand in the place of its braces, between `before` and `after`.
bool needsNoBraces(const Block &inner, const Block &before, std::span<Instruction> after) {
  std::optional<NameSet> others;
  for (const Instruction &instruction : inner) {
    const auto *declare = std::get_if<Declare>(&instruction);
    if (!declare)
      continue;
    if (!declare->variable.element && !after.empty()) // It may have a destructor.
      return false;
    if (!others) {
      Block rest(after.begin(), after.end());
      others = namesIn(rest);
      for (const Instruction &earlier : before)
        if (const auto *other = std::get_if<Declare>(&earlier))
          others->insert(other->name);
    }
    if (others->contains(declare->name))
      return false;
  }
  return true;
}

/// The whole value that an instruction assigns or starts a variable with.
Code *valueOf(Instruction &instruction) {
  if (auto *assign = std::get_if<Assign>(&instruction))
    return &assign->value;
  auto *declare = std::get_if<Declare>(&instruction);
  return declare && declare->value ? &*declare->value : nullptr;
}

bool mentions(std::span<Instruction> instructions, const std::string &variable) {
  const auto isVariable = [&](const Code &part) { return part.kind == Code::Atom && part.text == variable; };
  return std::ranges::any_of(instructions, [&](Instruction &instruction) {
    return std::ranges::any_of(codeOf(instruction), [&](const Code *code) { return code->has(isVariable); }) ||
           std::ranges::any_of(blocksOf(instruction), [&](Block *block) { return mentions(*block, variable); });
  });
}

/// Puts a temporary's value in its place, if it is a mere copy or is only assigned at once.
bool passOn(const Declare &temporary, std::span<Instruction> after) {
  if (!temporary.isTemporary || !temporary.variable.isFixed || !temporary.value || after.empty() ||
      !temporary.variable.scalar() || temporary.value->type.scalar() != temporary.variable.scalar())
    return false;
  const Code &value = *temporary.value;
  const bool isCopy = (value.kind == Code::Atom || integerOf(value)) && value.type.isFixed;
  if (!isCopy) {
    const Code *next = valueOf(after[0]);
    const auto *assign = std::get_if<Assign>(after.data());
    if (!next || *next != temporary.name || mentions(after.subspan(1), temporary.name) ||
        (assign && assign->target.has([&](const Code &part) { return part == temporary.name; })))
      return false;
  }
  if (std::ranges::any_of(after, [&](Instruction &later) { return resistsSubstitution(later, temporary.name); }))
    return false;
  for (Instruction &later : after)
    substitute(later, temporary.name, value);
  return true;
}

} // namespace

void cleanUp(Block &body) {
  Block kept;
  const auto keep = [&](Instruction instruction) {
    if (!isBlank(instruction) || (!kept.empty() && !isBlank(kept.back())))
      kept.push_back(std::move(instruction));
  };
  for (size_t i = 0; i < body.size(); ++i) {
    Instruction &instruction = body[i];
    const std::span<Instruction> after = std::span(body).subspan(i + 1);
    for (Block *inner : blocksOf(instruction))
      cleanUp(*inner);
    const auto *declare = std::get_if<Declare>(&instruction);
    if (doesNothing(instruction) || (declare && passOn(*declare, after)))
      continue;
    auto *branch = std::get_if<If>(&instruction);
    if (branch && doesNothing(branch->then))
      *branch = {typed(prefix("!", std::move(branch->test))), std::move(branch->otherwise), {}};
    if (!branch || branch->test != "true" || !needsNoBraces(branch->then, kept, after)) {
      keep(std::move(instruction));
      continue;
    }
    for (Instruction &inner : branch->then) {
      inner.site = inner.site ? inner.site : instruction.site;
      keep(std::move(inner));
    }
    if (!kept.empty() && std::holds_alternative<Leave>(kept.back())) // Nothing after it is reached.
      break;
  }
  while (!kept.empty() && isComment(kept.back()))
    kept.pop_back();
  body = std::move(kept);
}

} // namespace systole
