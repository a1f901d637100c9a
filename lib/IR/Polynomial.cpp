#include "systole/IR/Polynomial.h"

#include "systole/IR/Build.h"

#include <algorithm>
#include <numeric>

namespace systole {
namespace {

/// A product with more terms than this is no subscript, and stays an atom.
constexpr size_t kMaxTerms = 256;
constexpr size_t kMaxDegree = 8;

std::int64_t wrappingProduct(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

bool isArithmetic(Expr e) {
  const bool scales = e.is(Op::Shl) && (e[1].is(Op::Constant) ? e[1]->value >= 0 && e[1]->value < 63
                                                              : isInvariant(e[1]) && !isInvariant(e[0]));
  return isInteger(e.type()) && (e.is(Op::Add) || e.is(Op::Sub) || e.is(Op::Mul) || e.is(Op::Neg) || scales);
}

bool isIntegerConversion(Expr e) { return e.is(Op::Convert) && isInteger(e.type()) && isInteger(e[0].type()); }

size_t degreeOf(const Polynomial &p) { return p.isZero() ? 0 : p.terms().begin()->first.size(); }

class Expander {
public:
  Expander(int bits, const AtomRule &rule) : bits_(bits), rule_(rule) {}

  const Polynomial &operator()(Expr e) {
    if (const auto found = done_.find(e); found != done_.end())
      return found->second;
    return done_.emplace(e, expand(e)).first->second;
  }

private:
  Polynomial expand(Expr e) {
    // The remainder nearest zero, so that an unsigned `x + -1` is x - 1.
    if (const auto constant = asInteger(e))
      return bits_ < 64 ? integer(integerType(bits_ / 8, true), *constant)->value : *constant;
    if (mayWrap(e) && bitsOf(e.type()) < bits_)
      return atom(e);
    if (isIntegerConversion(e))
      return (*this)(e[0]);
    if (!isArithmetic(e))
      return atom(e);
    const Polynomial &a = (*this)(e[0]);
    if (e.is(Op::Neg))
      return a * -1;
    if (e.is(Op::Shl))
      return a * (e[1].is(Op::Constant) ? Polynomial(std::int64_t{1} << e[1]->value)
                                        : Polynomial::atom(binary(Op::Shl, integer(e.type(), 1), e[1])));
    const Polynomial &b = (*this)(e[1]);
    if (!e.is(Op::Mul))
      return e.is(Op::Add) ? a + b : a - b;
    const bool small = a.terms().size() * b.terms().size() <= kMaxTerms && degreeOf(a) + degreeOf(b) <= kMaxDegree;
    return small ? a * b : Polynomial::atom(e);
  }

  Polynomial atom(Expr e) const { return (rule_ ? rule_(e) : std::nullopt).value_or(Polynomial::atom(e)); }

  int bits_;
  const AtomRule &rule_;
  std::map<Expr, Polynomial> done_;
};

} // namespace

bool mayWrap(Expr e) {
  if (isIntegerConversion(e))
    return !preservesValue(e[0].type(), e.type());
  return isArithmetic(e) && (isUnsigned(e.type()) || e.is(Op::Shl));
}

Polynomial toPolynomial(Expr e, int bits, const AtomRule &rule) { return Expander(bits, rule)(e); }

Polynomial withoutWrapping(Expr e) {
  return toResidue(e, [](Expr atom) {
    return mayWrap(atom) && !isInvariant(atom) ? std::optional(withoutWrapping(atom)) : std::nullopt;
  });
}

Expr inTypeOf(Expr e, const Polynomial &value) {
  const bool wraps = toPolynomial(e, kExact).hasAtom(
      [](Expr atom) { return mayWrap(atom) && (atom.is(Op::Shl) || isArithmetic(atom[0])); });
  const bool isOneAtom = value.terms().size() == 1 && degreeOf(value) == 1 && value.content() == 1;
  if (!isSigned(e.type()) || !wraps || isOneAtom)
    return value.toExpr(e.type());
  return convert(e.type(), value.toExpr(bytesOf(e.type()) == 8 ? Type::U64 : Type::U32));
}

void Polynomial::add(const Monomial &monomial, std::int64_t coefficient) {
  const auto term = terms_.emplace(monomial, 0).first;
  term->second = static_cast<std::int64_t>(static_cast<std::uint64_t>(term->second) + coefficient);
  if (term->second == 0)
    terms_.erase(term);
}

std::int64_t Polynomial::coefficient(const Monomial &monomial) const {
  const auto found = terms_.find(monomial);
  return found == terms_.end() ? 0 : found->second;
}

std::optional<std::int64_t> Polynomial::asConstant() const {
  return degreeOf(*this) == 0 ? std::optional(constantTerm()) : std::nullopt;
}

bool Polynomial::hasAtom(const std::function<bool(Expr)> &test) const {
  return std::ranges::any_of(terms_, [&](const auto &term) { return std::ranges::any_of(term.first, test); });
}

std::int64_t Polynomial::content() const {
  std::int64_t divisor = 0;
  for (const auto &[monomial, coefficient] : terms_)
    divisor = std::gcd(divisor, coefficient);
  return !isZero() && terms_.begin()->second < 0 ? -divisor : divisor;
}

Polynomial Polynomial::dividedBy(std::int64_t divisor) const {
  Polynomial quotient, rest;
  for (const auto &[monomial, coefficient] : terms_)
    if (coefficient % divisor == 0)
      quotient.add(monomial, coefficient / divisor);
    else
      rest.add(monomial, coefficient);
  if (const std::optional<std::int64_t> constant = rest.asConstant()) // Zero may be divided by its content, 0.
    return quotient + (*constant == 0 ? 0 : *constant / divisor);
  return quotient + atom(binary(Op::Div, rest.toExpr(), index(divisor)));
}

Polynomial Polynomial::extractFactorOf(Expr atom) {
  Polynomial factor;
  std::erase_if(terms_, [&](const auto &term) {
    Monomial rest = term.first;
    const auto found = std::ranges::find(rest, atom);
    if (found == rest.end())
      return false;
    rest.erase(found);
    factor.add(rest, term.second);
    return true;
  });
  return factor;
}

Expr Polynomial::toExpr(Type type) const {
  Expr sum = zero(type);
  // What is added goes first, so that the sum reads `w - r`, not `-r + w`.
  for (const bool added : {true, false})
    for (const auto &[monomial, coefficient] : terms_) {
      if (monomial.empty() || added != (coefficient > 0))
        continue;
      Expr product = integer(type, 1);
      for (const Expr atom : monomial)
        product = product * convert(type, atom);
      sum = added ? sum + product * integer(type, coefficient)
                  : sum - product * integer(type, wrappingProduct(coefficient, -1));
    }
  return sum + integer(type, constantTerm());
}

Polynomial &Polynomial::operator+=(const Polynomial &other) {
  for (const auto &[monomial, coefficient] : other.terms_)
    add(monomial, coefficient);
  return *this;
}

Polynomial operator*(const Polynomial &a, const Polynomial &b) {
  Polynomial product;
  for (const auto &[left, leftCoefficient] : a.terms_)
    for (const auto &[right, rightCoefficient] : b.terms_) {
      Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      product.add(monomial, wrappingProduct(leftCoefficient, rightCoefficient));
    }
  return product;
}

std::int64_t floorDivide(std::int64_t a, std::int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

} // namespace systole
