// A shuffle that only some lanes of a warp reach, or a barrier that only some warps of a block reach, hangs or gives
// garbage, and no test need show it. test/kernel/planted_faults.cpp has examples.
#include "Intrinsics.h"
#include "Typing.h"
#include "systole/Kernel/Passes.h"

#include <fmt/format.h>

#include <stdexcept>

namespace systole {
namespace {

void check(const Intrinsic *intrinsic, Variation control) {
  if (!intrinsic || intrinsic->group == Group::Thread || control == Variation::None)
    return;
  if (control == Variation::ByLane)
    throw std::logic_error(fmt::format("only some lanes of a warp would reach {}", intrinsic->name));
  if (intrinsic->group == Group::Block)
    throw std::logic_error(fmt::format("only some warps of a block would reach {}", intrinsic->name));
}

void check(const Code &code, Variation control) {
  check(code.intrinsic, control);
  for (const Code &operand : code.operands) {
    check(operand, control);
    if (code.kind == Code::Conditional || isInfix(code, "&& ||"))
      control = std::max(control, code.operands[0].type.variation);
  }
}

} // namespace

void verifyConvergence(Program &program) {
  for (Function &function : program.functions)
    forEachInstruction(function.body, [](Instruction &instruction) {
      if (const auto *declare = std::get_if<Declare>(&instruction))
        check(declare->intrinsic, instruction.control);
      for (const Code *code : codeOf(instruction))
        check(*code, instruction.control);
    });
}

} // namespace systole
