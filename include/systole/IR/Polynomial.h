// Integer expressions as sums of products. isl cannot multiply by a parameter, and nearly every
// subscript does, so this is the form in which subscripts are taken apart.
#pragma once

#include "systole/IR/Expr.h"

#include <functional>
#include <map>

namespace systole {

/// A product of atoms, sorted. An atom is any expression that was not taken apart.
using Monomial = std::vector<Expr>;

/// Higher degrees first, so that the first term of a polynomial leads in division.
struct ByDegree {
  bool operator()(const Monomial &a, const Monomial &b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

class Polynomial {
public:
  using Terms = std::map<Monomial, std::int64_t, ByDegree>;

  Polynomial(std::int64_t constant = 0) { add({}, constant); }
  Polynomial(const Monomial &monomial, std::int64_t coefficient) { add(monomial, coefficient); }
  static Polynomial atom(Expr e) { return {{e}, 1}; }

  const Terms &terms() const { return terms_; }
  bool isZero() const { return terms_.empty(); }
  std::int64_t coefficient(const Monomial &monomial) const;
  std::int64_t constantTerm() const { return coefficient({}); }
  std::optional<std::int64_t> asConstant() const;
  bool hasAtom(const std::function<bool(Expr)> &test) const;
  /// The greatest common divisor of the coefficients, with the sign of the leading one.
  std::int64_t content() const;
  /// Exact if the value is a multiple of `divisor`. Terms that are not stay together in one quotient: over 4,
  /// `y * pitch + 4 * x` is `(y * pitch) / 4 + x`.
  Polynomial dividedBy(std::int64_t divisor) const;
  /// Removes the terms that have `atom` as a factor, and returns them without it.
  Polynomial extractFactorOf(Expr atom);
  Expr toExpr(Type type = Type::I64) const;

  Polynomial &operator+=(const Polynomial &other);
  friend Polynomial operator+(Polynomial a, const Polynomial &b) { return a += b; }
  friend Polynomial operator-(Polynomial a, const Polynomial &b) { return a += b * -1; }
  friend Polynomial operator*(const Polynomial &a, const Polynomial &b);
  bool operator==(const Polynomial &) const = default;
  bool operator<(const Polynomial &other) const { return terms_ < other.terms_; }

private:
  void add(const Monomial &monomial, std::int64_t coefficient);
  Terms terms_;
};

/// Asks for the value itself, not for its remainder.
constexpr int kExact = 128;

/// Offered each atom before it is accepted as one; may give a polynomial for it instead.
using AtomRule = std::function<std::optional<Polynomial>(Expr)>;

/// A polynomial equal to `e` modulo 2^bits. Signed arithmetic cannot overflow in a valid program, so
/// it is always taken apart; unsigned arithmetic and narrowing only if they wrap at 2^bits or later.
Polynomial toPolynomial(Expr e, int bits, const AtomRule &rule = {});
/// Modulo the width of its own type.
inline Polynomial toResidue(Expr e, const AtomRule &rule = {}) { return toPolynomial(e, bitsOf(e.type()), rule); }
/// Whether the atom `e` is one only because it may wrap around. It then equals toResidue(e) if that fits its type.
bool mayWrap(Expr e);

/// Takes apart whatever is not invariant, as if nothing wrapped around.
Polynomial withoutWrapping(Expr e);

/// Spells a polynomial that was made from toResidue(e) in e's type. It wraps if `e` holds arithmetic that may, as the
/// hash `int(unsigned(x) * 374761393U)` does.
Expr inTypeOf(Expr e, const Polynomial &value);

/// An I64 expression with like terms collected.
inline Expr collectTerms(Expr e) { return toPolynomial(e, 64).toExpr(); }

std::int64_t floorDivide(std::int64_t a, std::int64_t b);
inline std::int64_t ceilDivide(std::int64_t a, std::int64_t b) { return -floorDivide(-a, b); }

} // namespace systole
