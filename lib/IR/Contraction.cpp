#include "systole/IR/Build.h"
#include "systole/IR/Plan.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace systole {
namespace {

constexpr std::int64_t kGuessedWindow = 16;

/// Slowest first, as loops are written.
std::string outermostFirst(const std::vector<Expr> &axes) {
  std::vector<std::string> names;
  for (const Expr axis : axes | std::views::reverse)
    names.push_back(axis->name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describeOperand(const Operand &operand) {
  const std::string_view how = operand.vectors      ? "copied in vectors where it is aligned"
                               : operand.sideOffset ? "copied element by element"
                                                    : "computed element by element";
  return fmt::format("{}, of {}: {}", outermostFirst(operand.axes), operand.self->name, how);
}

std::string describeTypes(const Contraction &contraction) {
  const auto nameFor = [](const Operand &operand) {
    return operand.value.type() == Type::F32 ? "tf32" : nameOf(operand.value.type());
  };
  return fmt::format("{} times {}, summed in {} in the tensor cores' own order", nameFor(contraction.operands[0]),
                     nameFor(contraction.operands[1]), nameOf(contraction.partial.type()));
}

std::vector<std::string> describeWindow(const Contraction &contraction) {
  const Slide &across = contraction.window[0], &down = contraction.window[1];
  return {fmt::format("band     each row of the {} x {} of {} is a banded matrix, times {} along {}",
                      tripsOf(down.tap).value_or(1), tripsOf(across.tap).value_or(1),
                      contraction.operands[1].self->name, contraction.operands[0].self->name, across.cell->name),
          "terms    " + describeTypes(contraction)};
}

} // namespace

bool slides(Expr load, Expr counter, const std::vector<Expr> &cells) {
  const Polynomial address = withoutWrapping(load[1]), step = Polynomial(address).extractFactorOf(counter);
  return std::ranges::any_of(cells, [&](Expr cell) {
    if (address.hasAtom([&](Expr atom) { return dependsOn(atom, counter) && dependsOn(atom, cell); }))
      return true;
    const Polynomial stride = Polynomial(address).extractFactorOf(cell);
    return !step.isZero() && !stride.isZero() && step.dividedBy(step.content()) == stride.dividedBy(stride.content()) &&
           std::abs(stride.content()) < std::abs(step.content()) * tripsOf(counter).value_or(kGuessedWindow) &&
           std::abs(step.content()) < std::abs(stride.content()) * kGuessedWindow;
  });
}

Operand heldToSpans(Operand operand, const Plan &plan, Expr isInVectors) {
  if (!operand.mayStray)
    return operand;
  const auto isInSpan = [&](Expr array, Expr bytes) {
    if (array.is(Op::Table))
      return both(lessEqual(index(0), bytes),
                  less(bytes, index(std::ssize(array->operands) * bytesOf(array[0].type()))));
    if (plan.arrays.at(array).table) // All of it is there.
      return boolean(true);
    const auto bound = [&](const char *end) {
      return named(intern(Op::Param, Type::I64, {array}, -1, end), fmt::format("{}_{}", array->name, end));
    };
    return both(lessEqual(bound("begin"), bytes), less(bytes, bound("end")));
  };
  Rewriter hold(
      [&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(e[2], isInSpan(e[0], e[1]))}) : e; });
  if (const Expr read = operand.value; operand.sideOffset) {
    operand.sideOffset = hold(operand.sideOffset), operand.depthOffset = hold(operand.depthOffset);
    const Expr bytes = (operand.sideOffset + operand.depthOffset) * index(bytesOf(read.type()));
    operand.value = rebuild(read, {read[0], bytes, both(hold(read[2]), either(isInVectors, isInSpan(read[0], bytes)))});
  } else {
    operand.value = hold(read);
  }
  return operand;
}

Expr isNegativeZero(Expr e) {
  if (e.is(Op::Constant))
    return boolean(floatValueOf(e) == 0 && std::signbit(floatValueOf(e)));
  const Type bits = integerType(bytesOf(e.type()), true);
  return equal(intern(Op::Call, bits, {e}, 0, "bit_cast"), integer(bits, minOf(bits)));
}

Expr isInDoubt(Expr sum, Expr initial) {
  // Zero times infinity gives a NaN, and adding zero to a negative zero drops its sign.
  return either(binary(Op::Ne, sum, sum), both(equal(sum, zero(sum.type())), isNegativeZero(initial)));
}

std::vector<std::string> describe(const Contraction &contraction, const Plan &) {
  std::vector<std::string> lines;
  if (contraction.window.empty())
    lines = {"rows     " + describeOperand(contraction.operands[0]),
             "columns  " + describeOperand(contraction.operands[1]),
             fmt::format("terms    over {}: {}", outermostFirst(contraction.depth),
                         contraction.mapping == Mapping::Tensor ? describeTypes(contraction)
                                                                : "each cell takes them in that order"),
             "tiles    in shared memory, two steps ahead; large or small, as suits the sizes at the call"};
  else
    lines = describeWindow(contraction);
  if (!contraction.batches.empty())
    lines.push_back("batches  " + outermostFirst(contraction.batches));
  if (contraction.addsZeros)
    lines.emplace_back(
        "zeros    stand in for missing terms; a sum that this may have changed is done again as written");
  return lines;
}

} // namespace systole
