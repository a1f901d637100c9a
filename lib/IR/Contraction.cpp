#include "systole/IR/Plan.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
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
  const std::int64_t rows = tripsOf(down.tap).value_or(1);
  const std::string window =
      fmt::format("{} x {} of {}", rows, tripsOf(across.tap).value_or(1), contraction.operands[1].self->name);
  if (contraction.mapping == Mapping::Tensor)
    return {fmt::format("band     each row of the {} is a banded matrix, times {} along {}", window,
                        contraction.operands[0].self->name, across.cell->name),
            "terms    " + describeTypes(contraction)};
  return {fmt::format("lanes    along {}, {} cells each: a warp takes as many images side by side as fit",
                      across.cell->name, contraction.cells),
          fmt::format("march    down {}, border included, holding {} rows of partial results and the {}",
                      down.cell->name, rows - 1, window)};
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
