#include "Ranges.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

/// Exact for all that matters here: bounds near those of 32-bit types.
struct Interval {
  double min, max;
};

Interval intervalOf(const Polynomial &value);

Interval intervalOf(Expr atom) {
  if (atom.is(Op::Min) || atom.is(Op::Max)) {
    const Interval a = intervalOf(toPolynomial(atom[0], 64)), b = intervalOf(toPolynomial(atom[1], 64));
    if (atom.type() != Type::U64)
      return atom.is(Op::Min) ? Interval{std::min(a.min, b.min), std::min(a.max, b.max)}
                              : Interval{std::max(a.min, b.min), std::max(a.max, b.max)};
  }
  const Type type = atom.type() == Type::U64 ? Type::I64 : atom.type();
  Interval range = {static_cast<double>(minOf(type)), static_cast<double>(maxOf(type))};
  if (atom.is(Op::Counter))
    range.min = std::max(range.min, intervalOf(toPolynomial(atom[0], 64)).min);
  return range;
}

Interval intervalOf(const Polynomial &value) {
  Interval sum = {0, 0};
  for (const auto &[monomial, coefficient] : value.terms()) {
    Interval term = {static_cast<double>(coefficient), static_cast<double>(coefficient)};
    for (const Expr atom : monomial) {
      const Interval factor = intervalOf(atom);
      const auto [min, max] =
          std::minmax({term.min * factor.min, term.min * factor.max, term.max * factor.min, term.max * factor.max});
      term = {min, max};
    }
    sum = {sum.min + term.min, sum.max + term.max};
  }
  return sum;
}

} // namespace

Expr isAtLeast(const Polynomial &value, std::int64_t min) {
  const Interval range = intervalOf(value);
  if (range.min >= static_cast<double>(min) || range.max < static_cast<double>(min))
    return boolean(range.min >= static_cast<double>(min));
  return lessEqual(index(min), value.toExpr());
}

Expr isAtMost(const Polynomial &value, std::int64_t max) {
  const Interval range = intervalOf(value);
  if (range.max <= static_cast<double>(max) || range.min > static_cast<double>(max))
    return boolean(range.max <= static_cast<double>(max));
  return lessEqual(value.toExpr(), index(max));
}

Expr isModerate(Expr e) {
  const auto isWithinBounds = [](const Polynomial &value) {
    return both(isAtLeast(value, -kLargestModerate), isAtMost(value, kLargestModerate));
  };
  const Polynomial value = toPolynomial(e, 64);
  Expr holds = isWithinBounds(value.constantTerm());
  for (const auto &[monomial, coefficient] : value.terms())
    for (const Expr atom : monomial) {
      if (bytesOf(atom.type()) < 8 || atom.is(Op::Counter) || atom.is(Op::Distance))
        continue;
      if (isInvariant(atom) || atom->loads || atom.is(Op::Carried))
        holds = both(holds, isWithinBounds(Polynomial::atom(atom)));
      else
        for (const Expr operand : atom->operands)
          holds = both(holds, isInteger(operand.type()) ? isModerate(operand) : boolean(true));
    }
  return holds;
}

bool isCheckable(Expr e, bool allowsCarried) {
  if (e.is(Op::Load)) // A size that is kept in an array is loaded before the call.
    return isInvariant(e[1]) && !e[0].is(Op::Temporary);
  if (isInvariant(e) || e.is(Op::Counter) || (allowsCarried && e.is(Op::Carried)))
    return true;
  const bool isByConstant = e->operands.size() == 2 && asInteger(e[1]) > 0;
  const bool isAffine = e.is(Op::Mul)                    ? e[1].is(Op::Constant)
                        : e.is(Op::Div) || e.is(Op::Rem) ? isByConstant
                        : e.is(Op::And) && e.type() != Type::Bool
                            ? asInteger(e[1]) == 1
                            : e.is(Op::Add) || e.is(Op::Sub) || e.is(Op::Neg) || e.is(Op::Min) || e.is(Op::Max) ||
                                  e.is(Op::Convert) || e.is(Op::And) || isComparison(e);
  return isAffine && !isFloat(e[0].type()) && (!mayWrap(e) || bytesOf(e.type()) == 8) &&
         std::ranges::all_of(e->operands, [&](Expr operand) { return isCheckable(operand, allowsCarried); });
}

} // namespace systole
