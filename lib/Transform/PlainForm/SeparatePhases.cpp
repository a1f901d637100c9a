// `for t: u[(t + 1) % 2][i] = f(u[t % 2][i])` becomes
//
//   for t: { if (t % 2 == 0) u[1][i] = f(u[0][i]);  if (t % 2 == 1) u[0][i] = f(u[1][i]); }
//
// which is how an exchange of pointers leaves the front end. The planes now have constant numbers, wherever the loop
// starts and whichever way it runs. See time_levels.c.
#include "Phases.h"
#include "Statements.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

bool choosesPlanes(const Loop &loop, const Phases &phases) {
  Rewriter settle = substituter(phases.valuesIn(0));
  return std::ranges::any_of(userAccessesOf(loop.statements), [&](const Access &access) {
    return access.writes && settle(access.bytes) != access.bytes;
  });
}

/// A level that is first set before the loop, and then by each step for the next, is `t == first ? initial : t % 2`.
/// Most likely the two agree.
Loop withoutFirstValues(Loop loop, std::vector<Check> &checks) {
  std::vector<Expr> addresses;
  std::ranges::transform(userAccessesOf(loop.statements), std::back_inserter(addresses), &Access::bytes);
  Substitution regular;
  for (const Expr choice : collect(addresses, Op::Select)) { // the inner ones first
    if (!choice[0].is(Op::Eq) || choice->variables != std::vector{loop.counter} || choice->loads ||
        !isInteger(choice[0][0].type()) || !isInteger(choice.type()))
      continue;
    const Polynomial gap = toPolynomial(toIndex(choice[0][0]) - toIndex(choice[0][1]), 64);
    const std::int64_t sign = gap.coefficient({loop.counter});
    const Expr when = (Polynomial::atom(loop.counter) - gap * sign).toExpr(), usual = substitute(choice[2], regular);
    const Expr agrees = substitute(equal(choice[1], usual), {{loop.counter, convert(loop.counter.type(), when)}});
    if (std::abs(sign) != 1 || !isInvariant(when) || !isInvariant(choice[1]) || isFalse(agrees))
      continue;
    regular[choice] = usual;
    checks.push_back({agrees, fmt::format("'{}' starts out of turn", toString(choice[1]))});
  }
  Rewriter simplify = substituter(regular);
  rewriteAll(loop.statements, std::ref(simplify));
  return loop;
}

void separateIn(std::vector<Statement> &statements, PlainForm &form) {
  for (Statement &statement : statements) {
    auto *loop = std::get_if<Loop>(&statement);
    if (!loop || !isTimeLoop(*loop))
      continue;
    std::vector<Check> checks = form.region.checks;
    const Loop regular = withoutFirstValues(*loop, checks);
    const Phases phases = phasesOf(regular, true);
    if (phases.period == 0 || !loop->rings.empty() || !choosesPlanes(regular, phases)) {
      separateIn(loop->statements, form);
      continue;
    }
    const Expr turning = phases.turns.begin()->first;
    std::vector<Statement> all;
    for (std::int64_t phase = 0; phase < phases.period; ++phase) {
      std::vector<Statement> copy = regular.statements;
      Rewriter settle = substituter(phases.valuesIn(phase));
      rewriteAll(copy, std::ref(settle));
      renewCounters(copy);
      std::ranges::move(guardedBy(equal(turning, settle(turning)), std::move(copy)), std::back_inserter(all));
    }
    loop->statements = std::move(all);
    checkPhases(phases, *loop, checks);
    form.region.checks = std::move(checks);
    form.gain(PlainForm::IfItFuses);
  }
}

} // namespace

void separatePhases(PlainForm &form) { separateIn(form.region.statements, form); }

} // namespace systole
