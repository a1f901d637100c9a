#include "MinMax.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

Expr withoutFolds(Expr next) {
  constexpr std::int64_t kMaxTrips = 32;
  return unroller([&](const Fold &fold) {
    const Expr node = fold.node();
    return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxTrips &&
           std::ranges::any_of(node->variables, [](Expr variable) { return variable.is(Op::Carried); });
  })(next);
}

/// C makes a double of `fabs(x) > most ? fabs(x) : most`, even for floats.
Expr withNarrowChoices(Expr next, Expr self) {
  return Rewriter([&](Expr e) {
    if (!e.is(Op::Convert) || e.type() != Type::F32 || !e[0].is(Op::Select) || !dependsOn(e, self))
      return e;
    return select(e[0][0], convert(Type::F32, e[0][1]), convert(Type::F32, e[0][2]));
  })(next);
}

/// `where` is the condition under which `next` is evaluated.
Expr merged(Expr next, Expr self, Expr where, Expr &forgets) {
  if (!next.is(Op::Select) || !dependsOn(next, self))
    return next;
  if (!dependsOn(next[0], self))
    return select(next[0], merged(next[1], self, both(where, next[0]), forgets),
                  merged(next[2], self, both(where, negate(next[0])), forgets));
  const bool keepsWhenTrue = dependsOn(next[1], self);
  const Expr earlier = next[keepsWhenTrue ? 1 : 2], key = next[keepsWhenTrue ? 2 : 1];
  if (earlier == self || dependsOn(key, self) || key.is(Op::Constant))
    return next;
  const auto minMaxTest = [&](Expr best, Expr challenger) {
    return substitute(next, {{earlier, best}, {key, challenger}});
  };
  const Expr first = merged(earlier, self, where, forgets);
  if (!first.is(Op::Select) || first != minMaxTest(self, first[keepsWhenTrue ? 2 : 1]))
    return next;
  const Expr firstKey = first[keepsWhenTrue ? 2 : 1];
  if (keepsWhenTrue)
    forgets = either(forgets, both(where, isNan(firstKey)));
  return minMaxTest(self, select(isNan(firstKey), key, minMaxTest(firstKey, key)));
}

} // namespace

Expr withOneMinMaxTest(const Carry &carry, Expr &forgets) {
  return merged(withNarrowChoices(withoutFolds(carry.next), carry.self), carry.self, boolean(true), forgets);
}

} // namespace systole
