// A flat loop up to an `n` that the region knows nothing about is likely to cover whole rows.
#include "SplitFlatLoops.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"
#include "systole/Transform/PlainForm.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace systole {
namespace {

struct FlatGrid {
  Expr width;
  Expr height = {}; // where the rows wrap around
};

/// As `in[i - w]` and `in[(i / w - 1) * w + i % w]` do.
bool readsAnotherRow(Expr read, Expr counter, Expr width) {
  for (const Expr row : divisionsIn({read[1]}, counter))
    if (row.is(Op::Div) && factored(row[1]) == factored(width) &&
        dependsOn(substitute(read[1], {{row, zero(row.type())}}), counter))
      return true;
  Polynomial address = withoutWrapping(read[1]);
  const Polynomial step = address.extractFactorOf(counter), row = step * factored(width);
  const auto isNear = [&](const Polynomial &rest) {
    return std::abs(rest.asConstant().value_or(INT64_MAX)) <= std::abs(step.constantTerm());
  };
  return !step.isZero() && (isNear(address + row) || isNear(address - row));
}

bool isStencil(const Body &body, Expr counter, Expr width) {
  return asInteger(width).value_or(kMinWidth) >= kMinWidth &&
         std::ranges::all_of(body.stores,
                             [&](const Store &store) {
                               return store.array.is(Op::Temporary) || store.bytes->variables == std::vector{counter};
                             }) &&
         std::ranges::any_of(collect(expressionsOf(body), Op::Load),
                             [&](Expr read) { return readsAnotherRow(read, counter, width); });
}

/// The `h` of `(row + 1) % h`, or of `row == h - 1 ? 0 : row + 1`. In a volume, it is `row % h` that has neighbours.
Expr periodOf(Expr row, const std::vector<Expr> &roots) {
  const auto isRowPlusOffset = [&](Expr e) {
    const Polynomial offset = factored(e) - factored(row);
    return !offset.isZero() && !offset.hasAtom([&](Expr atom) { return dependsOn(atom, row->variables.front()); });
  };
  for (const Expr wrapped : collect(roots, Op::Rem))
    if (isInvariant(wrapped[1]) && isRowPlusOffset(wrapped[0]))
      return wrapped[1];
  for (const Expr choice : collect(roots, Op::Select))
    if (const Expr test = choice[0]; test.is(Op::Eq) && asInteger(choice[1]) == 0 && isInteger(choice.type()) &&
                                     isInteger(test[0].type()) && isRowPlusOffset(choice[2]))
      for (const auto &[side, last] : {std::pair(test[0], test[1]), std::pair(test[1], test[0])})
        if (isInvariant(last) && factored(side) == factored(row))
          return (factored(last) + 1).toExpr();
  return {};
}

/// By the `n` of each loop up to `n` that has an `i % w` or an `i / w`.
std::map<Expr, FlatGrid> gridsOfCounts(const std::vector<Statement> &statements) {
  std::map<Expr, FlatGrid> grids;
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops)
      for (const Expr division : divisionsIn(expressionsOf(body), loop->counter)) {
        std::vector<Expr> counts = hostScalarsOf(std::array{loop->counter[1]});
        const std::vector<Expr> known = hostScalarsOf(std::array{division[1]});
        std::erase_if(counts, [&](Expr scalar) { return std::ranges::count(known, scalar) > 0; });
        if (counts.size() != 1 || !isInteger(counts[0].type()) || !isStencil(body, loop->counter, division[1]))
          continue;
        const Expr width = convert(counts[0].type(), division[1]);
        FlatGrid &grid = grids.try_emplace(counts[0], width).first->second;
        if (known.size() > hostScalarsOf(std::array{grid.width}).size()) // A volume has whole planes.
          grid = {width};
        if (division.is(Op::Div) && grid.width == width && !grid.height)
          grid.height = periodOf(division, expressionsOf(body));
      }
  });
  return grids;
}

} // namespace

void guessWholeRows(PlainForm &form) {
  for (const auto &[count, grid] : gridsOfCounts(form.region.statements)) {
    Region region = form.region;
    const Expr rows = grid.height ? convert(count.type(), grid.height) : binary(Op::Div, count, grid.width);
    const Expr isWhole = equal(toIndex(rows) * toIndex(grid.width), toIndex(count));
    region.checks.push_back(
        {both(less(zero(count.type()), grid.width), isWhole),
         grid.height ? "the cells that the loop counts are not those of one period" : kNoWholeRows});
    Rewriter rewrite = substituter({{count, rows * grid.width}});
    rewriteAll(region.statements, std::ref(rewrite));
    const size_t checks = region.checks.size();
    splitFlatLoops(region);
    if (region.checks.size() == checks)
      continue;
    form.region = std::move(region);
    form.assume(grid.height ? fmt::format("{} is {} times {}", toString(count), toString(grid.width), toString(rows))
                            : fmt::format("{} is a multiple of {}", toString(count), toString(grid.width)));
    form.gain(PlainForm::IfSystolic);
  }
}

} // namespace systole
