#include "systole/IR/Elimination.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// `left < right`, or `left <= right`.
struct Inequality {
  Polynomial left, right;
  bool isStrict;

  /// Not negative where it holds.
  Polynomial slack() const { return right - left - (isStrict ? 1 : 0); }

  Inequality at(Expr counter, const Polynomial &value) const {
    const auto replace = [&](Polynomial side) {
      const Polynomial factor = side.extractFactorOf(counter);
      return side + factor * value;
    };
    return {replace(left), replace(right), isStrict};
  }

  Expr toExpr() const {
    if (const auto known = slack().asConstant())
      return boolean(*known >= 0);
    return binary(isStrict ? Op::Lt : Op::Le, left.toExpr(), right.toExpr());
  }
};

/// That two bounds leave room between them. Nothing if that would add two 64-bit values, which may be extreme.
std::optional<Inequality> leavesRoom(const Inequality &lower, const Inequality &upper) {
  Inequality room = {0, 0, lower.isStrict || upper.isStrict};
  const Polynomial slack = lower.slack() + upper.slack() + (room.isStrict ? 1 : 0);
  for (const auto &[factors, coefficient] : slack.terms())
    (coefficient < 0 ? room.left : room.right) += Polynomial(factors, std::abs(coefficient));
  const auto mayOverflow = [](const Polynomial &side) {
    return side.terms().size() > 1 && side.hasAtom([](Expr atom) { return bytesOf(atom.type()) == 8; });
  };
  return mayOverflow(room.left) || mayOverflow(room.right) ? std::nullopt : std::optional(room);
}

} // namespace

std::vector<Expr> factsIn(Expr condition) {
  std::vector<Expr> facts;
  for (const Expr fact : conjunctsOf(condition))
    if (fact.is(Op::Not) && fact[0].is(Op::Or))
      for (const Expr side : fact[0]->operands)
        std::ranges::copy(factsIn(negate(side)), std::back_inserter(facts));
    else
      facts.push_back(fact);
  return facts;
}

Expr holdsInSomeTrip(Expr condition, Expr counter) {
  const Polynomial first = toPolynomial(counter[0], 64), last = toPolynomial(counter[1], 64) - 1;
  Expr holds = less(counter[0], counter[1]);
  std::vector<Inequality> lowers, uppers;
  for (const Expr fact : factsIn(condition)) {
    if (!dependsOn(fact, counter)) {
      holds = both(holds, fact);
      continue;
    }
    if ((!fact.is(Op::Lt) && !fact.is(Op::Le)) || !isSigned(fact[0].type()))
      return {};
    const Inequality bound = {toPolynomial(fact[0], kExact), toPolynomial(fact[1], kExact), fact.is(Op::Lt)};
    Polynomial rest = bound.slack();
    const std::int64_t slope = rest.extractFactorOf(counter).asConstant().value_or(0);
    const auto hidesCounter = [&](Expr atom) { return atom != counter && dependsOn(atom, counter); };
    if (std::abs(slope) != 1 || bound.left.hasAtom(hidesCounter) || bound.right.hasAtom(hidesCounter))
      return {};
    holds = both(holds, bound.at(counter, slope > 0 ? last : first).toExpr());
    (slope > 0 ? lowers : uppers).push_back(bound);
  }
  for (const Inequality &lower : lowers)
    for (const Inequality &upper : uppers) {
      const std::optional<Inequality> room = leavesRoom(lower, upper);
      if (!room)
        return {};
      holds = both(holds, room->toExpr());
    }
  return holds;
}

} // namespace systole
