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
    return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxTrips && fitsWrittenOut(fold) &&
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

/// Each guarded tap uses the value before it in both arms, so what is done is kept.
class TestMerger {
public:
  explicit TestMerger(Expr self) : self_(self) {}

  MergedTests operator()(Expr next) {
    const auto found = done_.find(next);
    return found != done_.end() ? found->second : done_.emplace(next, merge(next)).first->second;
  }

private:
  MergedTests merge(Expr next) {
    const MergedTests same = {next, boolean(false)};
    if (!next.is(Op::Select) || !dependsOn(next, self_))
      return same;
    if (!dependsOn(next[0], self_)) {
      const MergedTests first = (*this)(next[1]), second = (*this)(next[2]);
      return {select(next[0], first.next, second.next), select(next[0], first.forgets, second.forgets)};
    }
    const bool keepsWhenTrue = dependsOn(next[1], self_);
    const Expr earlier = next[keepsWhenTrue ? 1 : 2], key = next[keepsWhenTrue ? 2 : 1];
    if (earlier == self_ || dependsOn(key, self_) || key.is(Op::Constant))
      return same;
    const auto minMaxTest = [&](Expr best, Expr challenger) {
      return substitute(next, {{earlier, best}, {key, challenger}});
    };
    const auto [first, forgets] = (*this)(earlier);
    if (!first.is(Op::Select) || first != minMaxTest(self_, first[keepsWhenTrue ? 2 : 1]))
      return same;
    const Expr firstKey = first[keepsWhenTrue ? 2 : 1];
    return {minMaxTest(self_, select(isNan(firstKey), key, minMaxTest(firstKey, key))),
            keepsWhenTrue ? either(forgets, isNan(firstKey)) : forgets};
  }

  Expr self_;
  std::map<Expr, MergedTests> done_;
};

} // namespace

MergedTests withOneMinMaxTest(const Carry &carry) {
  return TestMerger(carry.self)(withNarrowChoices(withoutFolds(carry.next), carry.self));
}

} // namespace systole
