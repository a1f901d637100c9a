#include "LineFolds.h"

#include "Order.h"
#include "Stencil/Axes.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

/// Whether a fold goes on from a reduction's running value, and so cannot be made before its cell.
bool foldsIntoTotal(const Nest &nest) {
  return std::ranges::any_of(collect(collect(expressionsOf(nest.body), Op::Fold), Op::Load), [&](Expr read) {
    return std::ranges::count(nest.body.stores, read[0], &Store::array) > 0 &&
           !dependsOn(read[1], nest.loops.back().counter);
  });
}

} // namespace

std::optional<Statement> withLineFoldOpened(const Nest &nest, bool reduces) {
  if (nest.loops.empty() || (reduces && foldsIntoTotal(nest)))
    return std::nullopt;
  const std::vector<Expr> counters = nest.counters();
  for (const Expr node : collect(expressionsOf(nest.body), Op::Fold)) {
    const std::vector<Expr> folds = collect(node, Op::Fold); // innermost first
    const auto isAlongMemory = [&](Expr read) {
      std::vector<Expr> all = counters;
      all.push_back(folds[0][0]);
      return byStride(all, read[1])[0] == all.back() &&
             std::ranges::all_of(folds, [&](Expr fold) { return readsOwnLine(read, fold[0], counters); });
    };
    const auto isInner = [&](Expr variable) { return variable->value > counters.back()->value; };
    const auto isPlain = [&](Expr fold) {
      return isLongFold(fold) && isTrue(fold[1]) && !nest.varies(fold[0][0]) && !nest.varies(fold[0][1]);
    };
    if (!std::ranges::all_of(folds, isPlain) || std::ranges::any_of(node->variables, isInner) ||
        std::ranges::none_of(collect(node, Op::Load), isAlongMemory))
      continue;
    std::vector<Statement> statements = openFold(nest.body, node, counters);
    for (const NestLoop &loop : nest.loops | std::views::reverse)
      statements = {Loop{loop.counter, loop.descending, loop.site, std::move(statements)}};
    return statements[0];
  }
  return std::nullopt;
}

} // namespace systole
