#include "TapLoops.h"

#include "systole/IR/Build.h"
#include "systole/IR/Contraction.h"
#include "systole/IR/Elimination.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

/// Any other guard would become a fold, in which the analysis cannot see what is stored.
bool keepsFootprint(const Store &store, Expr counter) {
  const bool isForAllCells =
      std::ranges::none_of(store.bytes->variables, [&](Expr cell) { return dependsOn(store.guard, cell); });
  return !store.guard->loads && (isForAllCells || holdsInSomeTrip(store.guard, counter));
}

void foldInnermost(std::vector<Statement> &statements, std::vector<Expr> counters) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement)) {
      counters.push_back(loop->counter);
      foldInnermost(loop->statements, counters);
      const auto *body = loop->statements.size() == 1 ? std::get_if<Body>(loop->statements.data()) : nullptr;
      if (body && loop->rings.empty() && !tripsOf(loop->counter) && accumulatesTaps(loop->counter, *body, counters) &&
          keepsFootprint(body->stores[0], loop->counter)) {
        Nest nest = {{{loop->counter, loop->descending, loop->site, true}}, *body};
        Store &store = nest.body.stores[0];
        store.guard = both(store.guard, less(loop->counter[0], loop->counter[1]));
        if (foldSerialLoops(nest, true))
          statement = nest.body;
      }
      counters.pop_back();
    }
}

} // namespace

bool accumulatesTaps(Expr counter, const Body &body, const std::vector<Expr> &counters) {
  if (body.stores.size() != 1 || dependsOn(body.stores[0].bytes, counter))
    return false;
  const Store &store = body.stores[0];
  std::vector<Expr> cells;
  std::ranges::copy_if(counters, std::back_inserter(cells), [&](Expr cell) { return dependsOn(store.bytes, cell); });
  const std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
  const auto isOwn = [&](Expr read) { return read[0] == store.array && read[1] == store.bytes; };
  return (dependsOn(store.guard, counter) || std::ranges::any_of(reads, isOwn)) &&
         std::ranges::any_of(reads, [&](Expr read) { return read[0] != store.array && slides(read, counter, cells); });
}

void foldTapLoops(Region &region) { foldInnermost(region.statements, {}); }

} // namespace systole
