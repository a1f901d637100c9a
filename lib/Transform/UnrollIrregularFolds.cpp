// `k / 3`, `offsets[k]` and `dx * dx + dy * dy <= r * r` are constants in each trip, but not linear in
// the counter. Written out, each tap has a plain offset again.
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxTrips = 1024;

bool isLinear(Expr e) {
  if (e.is(Op::Mul))
    return e[0]->variables.empty() || e[1]->variables.empty();
  const bool isConstantTable = e.is(Op::Load) && e[0].is(Op::Table);
  const bool shifts = e.is(Op::Shr) || (e.is(Op::Shl) && !e[1].is(Op::Constant));
  const bool masks = (e.is(Op::And) || e.is(Op::Xor)) && e.type() != Type::Bool;
  return !isConstantTable && !e.is(Op::Div) && !e.is(Op::Rem) && !shifts && !masks;
}

} // namespace

void unrollIrregularFolds(Region &region, bool isPadded) {
  for (;;) {
    const std::vector<Expr> roots = expressionsOf(region);
    std::set<Expr> foldCounters, irregular;
    for (const Expr fold : collect(roots, Op::Fold))
      if (tripsOf(fold[0]).value_or(kMaxTrips + 1) <= kMaxTrips)
        foldCounters.insert(fold[0]);
    std::vector<Expr> places;
    for (const Expr read : collect(roots, Op::Load))
      if (!read[0].is(Op::Table))
        places.insert(places.end(), {read[1], isPadded ? read[1] : read[2]});
    walk(places, [&](Expr e) {
      if (!isLinear(e) && std::ranges::all_of(e.is(Op::Load) ? e[1]->variables : e->variables,
                                              [&](Expr v) { return foldCounters.contains(v); }))
        std::ranges::copy_if(e->variables, std::inserter(irregular, irregular.end()),
                             [&](Expr v) { return foldCounters.contains(v); });
      return !e->variables.empty();
    });
    if (irregular.empty())
      return;
    // By `value`, which a counter keeps when its bounds are rewritten.
    Rewriter unroll = unroller([&](const Fold &fold) {
      return std::ranges::any_of(irregular, [&](Expr counter) { return counter->value == fold.counter->value; });
    });
    rewriteAll(region, std::ref(unroll));
  }
}

} // namespace systole
