#include "TripCount.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

class TripCounter {
public:
  TripCounter(const Inductions &inductions, const std::set<Expr> &varying)
      : inductions_(inductions), varying_(varying) {
    for (const auto &[variable, induction] : inductions)
      start_[variable] = induction.initial;
  }

  bool varies(Expr e) const {
    return std::ranges::any_of(e->variables, [&](Expr variable) { return varying_.contains(variable); });
  }

  std::optional<TripCount> count(Expr test) const {
    if (!isComparison(test) || test.is(Op::Eq) || !isInteger(test[0].type()))
      return std::nullopt;
    const auto left = slopeOf(test[0]), right = slopeOf(test[1]);
    if (!left || !right || *left == *right)
      return std::nullopt;
    const Polynomial closing = *left - *right;
    const Expr a = substitute(test[0], start_), b = substitute(test[1], start_);
    if (varies(a) || varies(b))
      return std::nullopt;

    TripCount count = {{}, boolean(true), boolean(false)};
    Expr gap = collectTerms(toIndex(b) - toIndex(a));
    if (test.is(Op::Ne)) {
      if (!closing.asConstant())
        return std::nullopt;
      // A counter that steps over its bound, or starts beyond it, goes on until something else ends the loop.
      const Expr ahead = collectTerms(closing.content() > 0 ? gap : unary(Op::Neg, gap));
      const std::int64_t stride = std::abs(closing.content());
      count.trips = divide(ahead, index(stride));
      if (isUnsigned(a.type()) || ahead.is(Op::Constant))
        count.endless = less(ahead, index(0));
      if (toPolynomial(ahead, 64).content() % stride != 0)
        count.endless = either(count.endless, binary(Op::Ne, binary(Op::Rem, ahead, index(stride)), index(0)));
      return isTrue(count.endless) || count.endless->loads ? std::nullopt : std::optional(count);
    }

    const Expr firstTest = binary(test->op, a, b);
    if (closing.content() < 0) { // for (size_t i = n - 1; i < n; --i) ends when i wraps.
      if (!isUnsigned(a.type()) || closing != Polynomial(-1) || !right->isZero() || !test.is(Op::Lt))
        return std::nullopt;
      return TripCount{collectTerms(toIndex(a) + index(1)), firstTest, boolean(false)};
    }
    if (isUnsigned(a.type())) {
      const auto constantGap = toResidue(b - a).asConstant();
      if (constantGap < 0 && a.type() == Type::U64 && b.is(Op::Constant) && b->value < 0)
        return std::nullopt;
      const bool mayStartHuge =
          std::ranges::any_of(toResidue(a).terms(), [](const auto &term) { return term.second < 0; });
      if (constantGap >= 0)
        gap = index(*constantGap);
      if (constantGap >= 0 || (a.type() == Type::U64 && mayStartHuge))
        count.entered = firstTest;
    }
    if (!closing.asConstant())
      count.entered = firstTest;
    const Expr step = closing.toExpr();
    count.trips = divide(gap + step - index(test.is(Op::Le) ? 0 : 1), step);
    return count;
  }

private:
  static Expr divide(Expr a, Expr b) { return binary(Op::Div, collectTerms(a), b); }

  /// What `e` gains in each iteration.
  std::optional<Polynomial> slopeOf(Expr e) const {
    Polynomial rest = withoutWrapping(e), slope;
    for (const auto &[variable, induction] : inductions_)
      slope += rest.extractFactorOf(variable) * toResidue(induction.step);
    const auto isVarying = [&](Expr atom) { return varies(atom); };
    return rest.hasAtom(isVarying) || slope.hasAtom(isVarying) ? std::nullopt : std::optional(slope);
  }

  const Inductions &inductions_;
  const std::set<Expr> &varying_;
  Substitution start_;
};

} // namespace

std::optional<TripCount> countTrips(Expr condition, const Inductions &inductions, const std::set<Expr> &varying) {
  const TripCounter counter(inductions, varying);
  TripCount all = {{}, boolean(true), boolean(false)};
  for (const Expr test : conjunctsOf(condition)) {
    if (!counter.varies(test)) {
      all.entered = both(all.entered, test);
      continue;
    }
    const auto count = counter.count(test);
    if (!count)
      return std::nullopt;
    all = {all.trips ? binary(Op::Min, all.trips, count->trips) : count->trips, both(all.entered, count->entered),
           either(all.endless, count->endless)};
  }
  return all.trips ? std::optional(all) : std::nullopt;
}

} // namespace systole
