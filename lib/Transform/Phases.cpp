#include "Phases.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace systole {
namespace {

constexpr std::int64_t kLongestPeriod = 6;

std::int64_t modulo(std::int64_t value, std::int64_t period) { return value - floorDivide(value, period) * period; }

/// Whether a narrow type in `e` may wrap around within a run of ordinary length, and so break the turns.
bool mayWrapSoon(Expr e, std::int64_t period) {
  const auto breaks = [&](Expr cast) {
    return mayWrap(cast) && bytesOf(cast.type()) < 4 && (isSigned(cast.type()) || 256 % period != 0);
  };
  return std::ranges::any_of(collect(e, Op::Convert), breaks);
}

/// Without its constant term, and with the least coefficients that leave the same remainder.
Polynomial variablePartOf(const Polynomial &value, std::int64_t period) {
  Polynomial part;
  for (const auto &[monomial, coefficient] : value.terms())
    part += Polynomial(monomial, monomial.empty() ? 0 : modulo(coefficient, period));
  return part;
}

/// When `remainder` is that of a dividend which starts at `first` and gains `slope` in each trip.
Expr whenItTurns(Expr remainder, const Polynomial &first, std::int64_t slope, Expr counter) {
  const bool isMask = remainder.is(Op::And) || std::has_single_bit(static_cast<std::uint64_t>(remainder[1]->value));
  if (remainder.is(Op::And) || (isMask && isUnsigned(remainder.type())) ||
      (slope == 1 && first.asConstant().value_or(-1) >= 0))
    return boolean(true);
  const Polynomial last = first + (toPolynomial(counter[1] - counter[0], 64) - 1) * slope;
  Expr holds = lessEqual(index(0), (slope > 0 ? first : last).toExpr());
  if (toPolynomial(remainder[0], kExact).hasAtom([](Expr atom) { return mayWrap(atom) && !isInvariant(atom); }))
    holds = both(holds, lessEqual((slope > 0 ? last : first).toExpr(), index(INT32_MAX)));
  return isTrue(holds) ? holds : either(lessEqual(counter[1], counter[0]), holds);
}

} // namespace

Substitution Phases::valuesIn(std::int64_t phase) const {
  Substitution values;
  for (const auto &[e, turn] : turns)
    values[e] = integer(e.type(), modulo(turn.first + turn.step * phase, period));
  return values;
}

Phases phasesOf(const Loop &loop, bool mayAssume) {
  Phases phases = {0, {}, index(0), boolean(true)};
  Polynomial start;
  const Polynomial first = toPolynomial(loop.descending ? loop.counter[1] - index(1) : loop.counter[0], 64);
  walk(expressionsIn(loop.statements), [&](Expr e) {
    const bool wraps =
        (e.is(Op::Rem) || e.is(Op::And)) && isInteger(e.type()) && asInteger(e[1]) && dependsOn(e, loop.counter);
    const std::int64_t period = !wraps ? 0 : e.is(Op::Rem) ? e[1]->value : e[1]->value == 1 ? 2 : 0;
    if (period < 2 || period > kLongestPeriod || (phases.period != 0 && period != phases.period) ||
        (e.is(Op::Rem) && mayWrapSoon(e[0], period)))
      return true;
    const bool isFlipped = e.is(Op::And) && e[0].is(Op::Not); // `~t & 1` is `(t + 1) & 1`
    const Polynomial dividend = isFlipped ? withoutWrapping(e[0][0]) + 1 : withoutWrapping(e[0]);
    const std::int64_t factor = dividend.coefficient({loop.counter}), slope = loop.descending ? -factor : factor;
    const Polynomial atFirst = dividend + (first - Polynomial::atom(loop.counter)) * factor;
    const std::int64_t step = modulo(slope, period) == 1 ? 1 : modulo(slope, period) == period - 1 ? -1 : 0;
    if (step == 0 || !isInvariant(atFirst.toExpr()))
      return true;
    const Polynomial own = variablePartOf(atFirst * step, period);
    const Expr assumed = whenItTurns(e, atFirst, slope, loop.counter);
    if ((phases.period != 0 && own != start) || !isInvariant(assumed) || isFalse(assumed) ||
        (!mayAssume && (!own.isZero() || !isTrue(assumed))))
      return true;
    start = own;
    phases.period = period;
    phases.turns[e] = {modulo(atFirst.constantTerm(), period), step};
    if (std::ranges::count(conjunctsOf(phases.assumed), assumed) == 0)
      phases.assumed = both(phases.assumed, assumed);
    return true;
  });
  if (const Expr period = index(phases.period); !start.isZero())
    phases.start = named(binary(Op::Rem, binary(Op::Rem, start.toExpr(), period) + period, period), "first_phase");
  return phases;
}

void checkPhases(const Phases &phases, const Loop &loop, std::vector<Check> &checks) {
  if (!isTrue(phases.assumed) && std::ranges::count(checks, phases.assumed, &Check::holds) == 0)
    checks.push_back({phases.assumed, fmt::format("the loop at line {} takes the remainder of a negative or a huge "
                                                  "number",
                                                  loop.site.line)});
}

std::vector<Expr> expressionsIn(const std::vector<Statement> &statements) {
  Region region;
  region.statements = statements;
  return expressionsOf(region);
}

} // namespace systole
