#include "systole/Symbolic/Unwrap.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// A larger factor of a size is taken for a hash's.
constexpr double kLargestFactorOfASize = 1 << 16;

/// An upper bound on an absolute value, as a sum of products of the absolute values of invariants.
using Magnitude = std::map<Monomial, double>;

Magnitude combine(Magnitude a, const Magnitude &b, double (*operation)(double, double)) {
  for (const auto &[monomial, factor] : b)
    a[monomial] = operation(a[monomial], factor);
  return a;
}
Magnitude sumOf(const Magnitude &a, const Magnitude &b) {
  return combine(a, b, [](double x, double y) { return x + y; });
}
Magnitude largerOf(const Magnitude &a, const Magnitude &b) {
  return combine(a, b, [](double x, double y) { return std::max(x, y); });
}

Magnitude productOf(const Magnitude &a, const Magnitude &b) {
  Magnitude product;
  for (const auto &[left, leftFactor] : a)
    for (const auto &[right, rightFactor] : b) {
      Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      product[monomial] += leftFactor * rightFactor;
    }
  return product;
}

bool isRing(Expr e) { return e.is(Op::Add) || e.is(Op::Sub) || e.is(Op::Mul) || e.is(Op::Neg); }

bool isWrapped(Expr e) {
  return e.is(Op::Convert) && isSigned(e.type()) && isRing(e[0]) &&
         e[0].type() == integerType(bytesOf(e.type()), false);
}

/// The front end compares addresses as polynomials, whose terms can cancel only now.
Expr withTermsCollected(Expr e) {
  if (e.is(Op::Field))
    return rebuild(e, {e[0], collectTerms(e[1])});
  const bool comparesAddresses = (e.is(Op::Eq) || e.is(Op::Ne)) && e[1] == index(0) && !isData(e);
  return comparesAddresses ? rebuild(e, {collectTerms(e[0]), e[1]}) : e;
}

class Unwrapper {
public:
  void run(Region &region) {
    walk(indicesOf(region), [&](Expr e) {
      if (isWrapped(e) && magnitudeOf(e))
        chosen_.insert(e);
      return !e.is(Op::Load) && !e.is(Op::Xor) && (!isWrapped(e) || chosen_.contains(e));
    });
    for (const Expr e : chosen_)
      keepIfLargest(e.type(), *magnitudeOf(e));
    rewriteAll(region, std::ref(rewrite_));
    for (const auto &[type, magnitude] : largest_)
      if (const Expr fits = lessEqual(valueOf(magnitude), floating(Type::F64, limitOf(type))); !isTrue(fits))
        region.checks.push_back({fits, "a subscript, a bound or a guard may wrap around"});
  }

private:
  static double limitOf(Type type) { return static_cast<double>(std::min(maxOf(type), std::int64_t{1} << 62)); }

  static std::vector<Expr> indicesOf(const Region &region) {
    std::vector<Expr> indices;
    forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
      for (const Loop *loop : loops)
        indices.push_back(loop->counter);
      for (const Store &store : body.stores)
        indices.insert(indices.end(), {store.bytes, store.guard});
    });
    walk(expressionsOf(region), [&](Expr e) {
      if (e.is(Op::Load))
        indices.insert(indices.end(), {e[1], e[2]});
      if (e.is(Op::Field))
        indices.push_back(e[1]);
      if (e.is(Op::Counter) || (isComparison(e) && !isData(e)))
        indices.push_back(e);
      return true;
    });
    return indices;
  }

  /// It covers the operands' too, so that one check serves a whole expression.
  const std::optional<Magnitude> &magnitudeOf(Expr e) {
    if (const auto known = magnitudes_.find(e); known != magnitudes_.end())
      return known->second;
    std::optional<Magnitude> found = isWrapped(e) ? magnitudeOfRing(e[0]) : computeMagnitude(e);
    constexpr size_t kMaxTerms = 64;
    if (found && (found->size() > kMaxTerms || std::ranges::any_of(*found, [&](const auto &term) {
                    return term.second > (term.first.empty() ? limitOf(e.type()) : kLargestFactorOfASize);
                  })))
      found.reset();
    return magnitudes_[e] = std::move(found);
  }

  /// For unsigned arithmetic, as if it were signed.
  std::optional<Magnitude> magnitudeOfRing(Expr e) {
    if (const auto known = rings_.find(e); known != rings_.end())
      return known->second;
    if (!isRing(e))
      return magnitudeOf(convert(integerType(bytesOf(e.type()), true), e));
    const auto a = magnitudeOfRing(e[0]), b = e.is(Op::Neg) ? Magnitude() : magnitudeOfRing(e[1]);
    return rings_[e] =
               !a || !b ? std::nullopt
                        : std::optional(e.is(Op::Mul) ? largerOf(productOf(*a, *b), largerOf(*a, *b)) : sumOf(*a, *b));
  }

  std::optional<Magnitude> computeMagnitude(Expr e) {
    if (e.type() == Type::Bool)
      return Magnitude{{{}, 1}};
    if (!isInteger(e.type()) || isData(e) || e.is(Op::Carried) || e.is(Op::Result))
      return std::nullopt;
    if (const auto constant = asInteger(e))
      return Magnitude{{{}, std::abs(static_cast<double>(*constant))}};
    if (isSigned(e.type()) && isRing(e))
      return magnitudeOfRing(e);
    if ((e.is(Op::Convert) && !isFloat(e[0].type()) && preservesValue(e[0].type(), e.type())) ||
        (isSigned(e.type()) && (e.is(Op::Div) || e.is(Op::Rem) || e.is(Op::Shr) || e.is(Op::Abs))))
      return magnitudeOf(e[0]);
    if (e.is(Op::And) && asInteger(e[1]) >= 0)
      return magnitudeOf(e[1]);
    if (e.is(Op::Counter) || e.is(Op::Min) || e.is(Op::Max) || e.is(Op::Select)) {
      const auto a = magnitudeOf(e->operands.end()[-2]), b = magnitudeOf(e->operands.back());
      return a && b ? std::optional(largerOf(*a, *b)) : std::nullopt;
    }
    return isInvariant(e) ? std::optional(Magnitude{{{e}, 1}}) : std::nullopt;
  }

  void keepIfLargest(Type type, const Magnitude &magnitude) {
    const auto covers = [&](const Magnitude &a, const Magnitude &b) { return largerOf(a, b) == a; };
    if (std::ranges::any_of(largest_,
                            [&](const auto &kept) { return kept.first == type && covers(kept.second, magnitude); }))
      return;
    std::erase_if(largest_, [&](const auto &kept) { return kept.first == type && covers(magnitude, kept.second); });
    largest_.emplace_back(type, magnitude);
  }

  /// In doubles, which do not overflow.
  static Expr valueOf(const Magnitude &magnitude) {
    Expr sum;
    for (const auto &[monomial, factor] : magnitude) {
      Expr term = factor != 1 || monomial.empty() ? floating(Type::F64, factor) : Expr();
      for (const Expr atom : monomial) {
        const Expr size = unary(Op::Abs, convert(Type::F64, atom));
        term = term ? term * size : size;
      }
      sum = sum ? sum + term : term;
    }
    return sum;
  }

  Expr withSign(Expr e, Type type) {
    if (!isRing(e))
      return convert(type, rewrite_(e));
    const auto [entry, isNew] = signed_.try_emplace(e);
    if (isNew)
      entry->second = e.is(Op::Neg) ? unary(Op::Neg, withSign(e[0], type))
                                    : binary(e->op, withSign(e[0], type), withSign(e[1], type));
    return entry->second;
  }

  std::map<Expr, std::optional<Magnitude>> magnitudes_, rings_;
  std::set<Expr> chosen_;
  std::map<Expr, Expr> signed_;
  std::vector<std::pair<Type, Magnitude>> largest_;
  Rewriter rewrite_{withTermsCollected,
                    [this](Expr e) { return chosen_.contains(e) ? named(withSign(e[0], e.type()), e->name) : Expr(); }};
};

} // namespace

void unwrapIndices(Region &region) { Unwrapper().run(region); }

} // namespace systole
