#include "Clips.h"

#include "PadWindows.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

// Within these, no sum overflows 64 bits.
constexpr std::int64_t kLongestAxis = std::int64_t{1} << 40, kLargestCoefficient = 1 << 10;
constexpr size_t kMaxTermsOfAClip = 6;
constexpr int kMaxCorners = 256;

bool isExtreme(Expr e) { return e.is(Op::Min) || e.is(Op::Max); }
bool orders(Expr e) { return (e.is(Op::Lt) || e.is(Op::Le)) && isInteger(e[0].type()); }

/// `a < b ? x : y` is a minimum if x - y is a - b, and a maximum if it is b - a. Either may be off by one, on the side
/// where both arms then agree.
Expr asExtreme(Expr e) {
  if (!e.is(Op::Select) || !isSigned(e.type()) || !orders(e[0]) || !isSigned(e[0][0].type()))
    return {};
  const Polynomial slack = toPolynomial(e[0][1], 64) - toPolynomial(e[0][0], 64) - (e[0].is(Op::Lt) ? 1 : 0);
  const Polynomial gap = toPolynomial(e[1], 64) - toPolynomial(e[2], 64);
  for (const Op op : {Op::Max, Op::Min})
    if (const auto excess = (gap * (op == Op::Max ? 1 : -1) - slack).asConstant(); excess == 0 || excess == 1)
      return binary(op, e[1], e[2]);
  return {};
}

bool isShortSum(const Polynomial &sum) {
  return sum.terms().size() <= kMaxTermsOfAClip && std::ranges::all_of(sum.terms(), [](const auto &term) {
           const std::int64_t most = term.first.empty() ? kLongestAxis : kLargestCoefficient;
           return term.first.size() <= 1 && term.second >= -most && term.second <= most;
         });
}

/// Conditions on the sizes under which unsigned sums of counters do not wrap around in any cell.
class Exactness {
public:
  /// The value of an unsigned `e`, in 64 signed bits.
  Expr valueOf(Expr e) {
    const Polynomial value = toResidue(e);
    require(isNeverNegative(value));
    if (e.type() != Type::U64)
      require(isNeverNegative(Polynomial(maxOf(e.type())) - value));
    return value.toExpr();
  }

  /// `a < b` or `a <= b`, with signed operands.
  Expr testOf(Expr test) {
    if (isUnsigned(test[0].type()))
      return binary(test->op, valueOf(test[0]), valueOf(test[1]));
    for (const Expr side : test->operands) // It may be negative, but not huge.
      isNeverNegative(toPolynomial(side, 64));
    return test;
  }

  bool isPossible() const { return isUnderstood_ && !isFalse(allOf(tests_)); }

  void add(const Exactness &other) {
    sizes_.insert(other.sizes_.begin(), other.sizes_.end());
    require(allOf(other.tests_));
  }

  Expr condition() const {
    Expr all = boolean(true);
    for (const Expr size : sizes_)
      all = both(all, lessEqual(convert(Type::U64, size), integer(Type::U64, kLongestAxis)));
    return both(all, allOf(tests_));
  }

private:
  void require(Expr condition) {
    for (const Expr test : conjunctsOf(condition))
      if (std::ranges::count(tests_, test) == 0)
        tests_.push_back(test);
  }

  /// Tries each side of each clip, at the corner of the loops where the sum is least.
  Expr isNeverNegative(const Polynomial &sum) {
    const auto isUnknown = [](Expr atom) {
      return !isInvariant(atom) && !atom.is(Op::Counter) && !(isExtreme(atom) && isSigned(atom.type()));
    };
    isUnderstood_ = isUnderstood_ && isShortSum(sum) && !sum.hasAtom(isUnknown) && ++corners_ <= kMaxCorners;
    if (!isUnderstood_)
      return boolean(false);
    for (const bool takesCounters : {false, true})
      for (const auto &[monomial, coefficient] : sum.terms()) {
        if (monomial.empty() || isInvariant(monomial[0]) || monomial[0].is(Op::Counter) != takesCounters)
          continue;
        const Expr atom = monomial[0];
        const auto at = [&](Expr value, int shift) {
          const Polynomial terms = toPolynomial(value, 64), other = isShortSum(terms) ? terms : Polynomial::atom(value);
          return isNeverNegative(sum + (other + shift - Polynomial::atom(atom)) * coefficient);
        };
        if (takesCounters)
          return coefficient > 0 ? at(atom[0], 0) : at(atom[1], -1);
        const Expr one = at(atom[0], 0), other = at(atom[1], 0);
        return atom.is(Op::Max) == (coefficient > 0) ? either(one, other) : both(one, other);
      }
    return sizesAreEnough(sum);
  }

  Expr sizesAreEnough(const Polynomial &sum) {
    bool isPlain = true; // No term can be negative.
    for (const auto &[monomial, coefficient] : sum.terms()) {
      const bool isWide = !monomial.empty() && bytesOf(monomial[0].type()) == 8;
      isPlain &= coefficient > 0 && (monomial.empty() || isWide || isUnsigned(monomial[0].type()));
      if (isWide)
        sizes_.insert(monomial[0]);
    }
    return isPlain ? boolean(true) : lessEqual(index(-sum.constantTerm()), (sum - sum.constantTerm()).toExpr());
  }

  std::set<Expr> sizes_; // those of 64 bits, which must lie from 0 to kLongestAxis
  std::vector<Expr> tests_;
  bool isUnderstood_ = true;
  int corners_ = 0;
};

class ClipRestater {
public:
  /// Takes a node whose operands have been restated.
  Expr restate(Expr e, bool boundsTaps) {
    const Type type = e->operands.empty() ? Type::Bool : e->operands.back().type();
    if (e->loads || e->variables.empty() || !isInteger(type))
      return e;
    Exactness own;
    Expr restated;
    if (isSigned(type))
      restated = boundsTaps ? asExtreme(e) : Expr();
    else if (bytesOf(type) >= 4)
      restated = boundsTaps && (isExtreme(e) || e.is(Op::Select)) ? signedClip(e, own) : signedUse(e, own);
    if (!restated || !own.isPossible())
      return e;
    assumed.add(own);
    return restated;
  }

  Exactness assumed;

private:
  Expr signedClip(Expr e, Exactness &exact) {
    if (!isExtreme(e) && !orders(e[0]))
      return {};
    const Expr clip = isExtreme(e)
                          ? binary(e->op, exact.valueOf(e[0]), exact.valueOf(e[1]))
                          : asExtreme(select(exact.testOf(e[0]), toResidue(e[1]).toExpr(), toResidue(e[2]).toExpr()));
    if (!clip)
      return {};
    clips_.insert(clip);
    return convert(e.type(), exact.valueOf(convert(e.type(), clip)));
  }

  /// Such as `first <= last`, and the number of trips.
  Expr signedUse(Expr e, Exactness &exact) const {
    const bool widens = e.is(Op::Convert) && e.type() == Type::I64 && e[0].type() == Type::U32;
    const auto usesClip = [&](Expr operand) {
      return toResidue(operand).hasAtom([&](Expr atom) { return clips_.contains(atom); });
    };
    if ((!widens && !orders(e)) || std::ranges::none_of(e->operands, usesClip))
      return {};
    if (widens)
      return exact.valueOf(e[0]);
    // As a loop's own test that it has some trips is spelt, so that the two are one.
    return less(index(0), collectTerms(exact.valueOf(e[1]) - exact.valueOf(e[0]) + index(e.is(Op::Le) ? 1 : 0)));
  }

  std::set<Expr> clips_;
};

/// A window that starts at `x - min(x, r)` starts at `max(x - r, 0)`, which leaves the side that moves with the cell
/// for the interior, as the other end's `min(x + r, w - 1)` does.
void turnReaches(Region &region) {
  Substitution turned;
  for (const Expr fold : collect(expressionsOf(region), Op::Fold)) {
    if (isInvariant(unclippedTrips(fold[0]).toExpr()))
      continue;
    for (const Expr clip : collect(fold[0], Op::Min))
      for (const auto &[place, reach] : {std::pair(clip[0], clip[1]), std::pair(clip[1], clip[0])})
        if (isSigned(clip.type()) && isInvariant(reach) && toResidue(place).terms().size() == 1 &&
            place->variables.size() == 1 &&
            !std::ranges::includes(hostScalarsOf(place->variables), hostScalarsOf({&reach, 1})))
          turned[clip] =
              convert(clip.type(), toIndex(place) - binary(Op::Max, toIndex(place) - toIndex(reach), index(0)));
  }
  Rewriter turn({}, [&](Expr e) { return turned.contains(e) ? turned.at(e) : Expr(); });
  rewriteAll(region, std::ref(turn));
}

} // namespace

Expr restateClips(Region &region) {
  std::set<Expr> inBounds;
  for (const Expr fold : collect(expressionsOf(region), Op::Fold))
    walk(fold[0], [&](Expr e) { return inBounds.insert(e).second; });
  ClipRestater restater;
  Rewriter restate({}, [&](Expr e) {
    if (!isExtreme(e) && !e.is(Op::Select) && !isComparison(e) && !e.is(Op::Convert))
      return Expr();
    std::vector<Expr> operands;
    std::ranges::transform(e->operands, std::back_inserter(operands), std::ref(restate));
    return restater.restate(rebuild(e, operands), inBounds.contains(e));
  });
  rewriteAll(region, std::ref(restate));
  turnReaches(region);
  return restater.assumed.condition();
}

} // namespace systole
