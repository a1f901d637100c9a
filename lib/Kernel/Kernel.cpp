#include "systole/Kernel/Kernel.h"

#include <algorithm>

namespace systole {

Code Code::with(std::vector<Code> arguments) const {
  arguments.insert(arguments.begin(), *this);
  return {Call, {}, std::move(arguments)};
}

size_t Code::length() const {
  size_t sum = text.size();
  for (const Code &operand : operands)
    sum += operand.length() + 1;
  return sum;
}

bool Code::has(const std::function<bool(const Code &)> &test) const {
  return test(*this) || std::ranges::any_of(operands, [&](const Code &operand) { return operand.has(test); });
}

Code number(std::int64_t value) {
  const std::string digits = std::to_string(value);
  return value < 0 ? prefix("-", digits.substr(1)) : digits;
}

Code plus(Code a, std::int64_t b) { return b == 0 ? a : infix(std::move(a), b < 0 ? "-" : "+", number(std::abs(b))); }

Code conjunction(Code a, Code b) {
  if (a == "true" || b == "true")
    return a == "true" ? b : a;
  return infix(std::move(a), "&&", std::move(b));
}

std::vector<Code *> codeOf(Instruction &instruction) {
  std::vector<Code *> all;
  const auto include = [&](std::optional<Code> &code) { code ? all.push_back(&*code) : void(); };
  if (auto *declare = std::get_if<Declare>(&instruction)) {
    include(declare->value);
    for (auto *list : {&declare->extents, &declare->constructorArguments})
      for (Code &code : *list)
        all.push_back(&code);
  } else if (auto *assign = std::get_if<Assign>(&instruction)) {
    all = {&assign->target, &assign->value};
  } else if (auto *perform = std::get_if<Perform>(&instruction)) {
    all = {&perform->call};
  } else if (auto *assume = std::get_if<Assume>(&instruction)) {
    all = {&assume->test};
  } else if (auto *leave = std::get_if<Leave>(&instruction)) {
    include(leave->value);
  } else if (auto *loop = std::get_if<For>(&instruction)) {
    all = {&loop->test, &loop->step};
    if (loop->counter)
      include(loop->counter->value);
  } else if (auto *branch = std::get_if<If>(&instruction)) {
    all = {&branch->test};
  } else if (auto *visit = std::get_if<Visit>(&instruction)) {
    all = {&visit->call};
  }
  return all;
}

std::vector<Block *> blocksOf(Instruction &instruction) {
  if (auto *loop = std::get_if<For>(&instruction))
    return {&loop->body};
  if (auto *branch = std::get_if<If>(&instruction))
    return {&branch->then, &branch->otherwise};
  if (auto *visit = std::get_if<Visit>(&instruction))
    return {&visit->body};
  return {};
}

void forEachInstruction(Block &block, const std::function<void(Instruction &)> &visit) {
  for (Instruction &instruction : block) {
    visit(instruction);
    for (Block *inner : blocksOf(instruction))
      forEachInstruction(*inner, visit);
  }
}

} // namespace systole
