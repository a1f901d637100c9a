// Left to nvcc, a guarded and an unguarded sum fuse different products, and the rim would round
// differently from the interior. So every FMA is placed here, and the emitter forbids all others.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

/// A product that is `stored` is used as it was rounded, or a cell's change would never reach zero.
Expr fuse(Expr e, const std::set<Expr> &stored) {
  if (!isFloat(e.type()) || (!e.is(Op::Add) && !e.is(Op::Sub)))
    return e;
  const auto fma = [&](Expr a, Expr b, Expr c) { return named(intern(Op::Fma, e.type(), {a, b, c}), e->name); };
  const auto signedAs = [&](Expr term) { return e.is(Op::Sub) ? unary(Op::Neg, term) : term; };
  const auto isFusable = [&](Expr term) { return term.is(Op::Mul) && !stored.contains(term); };
  if (isFusable(e[1]))
    return fma(signedAs(e[1][0]), e[1][1], e[0]);
  return isFusable(e[0]) ? fma(e[0][0], e[0][1], signedAs(e[1])) : e;
}

Expr useReciprocal(Expr e) {
  if (!e.is(Op::Div) || !isFloat(e.type()) || !isInvariant(e[1]) || isInvariant(e[0]))
    return e;
  return named(e[0] * binary(Op::Div, floating(e.type(), 1), e[1]), e->name);
}

/// Whether `next` is `sum`, perhaps under conditions, plus terms that do not use it.
bool onlyAdds(Expr next, Expr sum) {
  if (next.is(Op::Select))
    return !dependsOn(next[0], sum) && onlyAdds(next[1], sum) && onlyAdds(next[2], sum);
  if (next.is(Op::Add) && !dependsOn(next[0], sum))
    return onlyAdds(next[1], sum);
  return next == sum || ((next.is(Op::Add) || next.is(Op::Sub)) && !dependsOn(next[1], sum) && onlyAdds(next[0], sum));
}

/// Whether a counter moves the grid reads of `e` by a run-time or a large stride.
bool movesByRows(Expr e, Expr counter) {
  constexpr std::int64_t kShortestRowBytes = 128;
  return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) {
    const Polynomial bytes = withoutWrapping(read[1]);
    return read[1]->variables.size() > 2 && std::ranges::any_of(bytes.terms(), [&](const auto &term) {
             return (term.first.size() > 1 || std::abs(term.second) >= kShortestRowBytes) &&
                    std::ranges::any_of(term.first, [&](Expr atom) { return dependsOn(atom, counter); });
           });
  });
}

/// A window summed column by column must be held whole. Row by row, partial sums suffice.
Expr sumByRows(Expr e, bool mayRegroup) {
  if (!e.is(Op::Result) || (isFloat(e.type()) && !mayRegroup))
    return e;
  Fold outer = Fold::of(e[0]);
  if (outer.variables.size() != 1 || !outer.variables[0].next.is(Op::Result))
    return e;
  Fold inner = Fold::of(outer.variables[0].next[0]);
  const Fold::Variable &sum = inner.variables[0];
  if (inner.variables.size() != 1 || sum.initial != outer.variables[0].self || dependsOn(sum.next, sum.initial) ||
      !isTrue(both(inner.proceed, outer.proceed)) || dependsOn(inner.counter, outer.counter) ||
      !onlyAdds(sum.next, sum.self) || !movesByRows(sum.next, inner.counter) || movesByRows(sum.next, outer.counter))
    return e;
  std::swap(inner.counter, outer.counter);
  std::swap(inner.descending, outer.descending);
  outer.variables[0].next = result(inner.node(), 0);
  return result(located(outer.node(), e[0]->site), 0);
}

} // namespace

void placeRounding(Region &region, FpMode mode) {
  const bool mayRegroup = mode == FpMode::Reassociate;
  Rewriter regroup([&](Expr e) { return sumByRows(mayRegroup ? useReciprocal(e) : e, mayRegroup); });
  rewriteAll(region, std::ref(regroup));
  if (mode == FpMode::Strict)
    return;
  // What the host may evaluate, such as a bound, stays as written, so that both sides agree on it.
  std::set<Expr> values, stored;
  Rewriter contract([&](Expr e) { return fuse(e, stored); }, [](Expr e) { return isInvariant(e) ? e : Expr(); });
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      if (!store.array.is(Op::Temporary))
        values.insert(store.value);
  });
  for (const Expr value : values) // oldest first, and so each before its uses
    stored.insert(contract(value));
  rewriteAll(region, std::ref(contract));
}

} // namespace systole
