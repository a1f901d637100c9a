// The source reads a weight only where its pixel is inside the image, but a tile of weights serves many pixels. So an
// operand loses the guards that depend on the other's counters, and may then stray to elements that the source never
// reads. The array's span holds it back. Where the span is not known, the launcher tests that it cannot stray.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

/// An operand is fetched only for terms that exist, so its loads need not ask whether there are any.
Expr withoutEntryTests(Expr value, const std::vector<Expr> &depth) {
  return Rewriter([&](Expr e) {
    if (!e.is(Op::Load))
      return e;
    Expr guard = e[2];
    for (const Expr counter : depth)
      takeEntryTest(guard, counter);
    return rebuild(e, {e[0], e[1], guard});
  })(value);
}

/// Joins the conditions that share a counter, so that each of the results can be searched on its own.
std::vector<Expr> independentParts(const std::vector<Expr> &conditions) {
  std::vector<Expr> parts;
  for (Expr joined : conditions) {
    const std::vector<Expr> counters = joined->variables;
    std::erase_if(parts,
                  [&](Expr part) { return dependsOnAny(part, counters) && (joined = both(part, joined), true); });
    parts.push_back(joined);
  }
  return parts;
}

/// The host's test that for every term, some value of the `foreign` counters meets the conditions. Empty if it has
/// none.
Expr holdsForEachTerm(const std::vector<Expr> &conditions, const std::vector<Expr> &depth,
                      const std::vector<Expr> &foreign) {
  Expr holds = boolean(true);
  for (const Expr part : independentParts(conditions))
    holds = both(holds, negate(holdsAnywhere(negate(holdsAnywhere(part, foreign)), depth)));
  return isInvariant(holds) ? holds : Expr();
}

} // namespace

Expr holdsAnywhere(Expr condition, const std::vector<Expr> &counters) {
  for (const Expr counter : counters | std::views::reverse) {
    const Expr found = fresh(Op::Carried, Type::Bool, "found");
    condition = dependsOn(condition, counter)
                    ? result(Fold{counter, false, negate(found), {{found, boolean(false), condition}}}.node(), 0)
                    : both(less(counter[0], counter[1]), condition);
  }
  return condition;
}

bool dependsOnAny(Expr e, std::span<const Expr> counters) {
  return std::ranges::any_of(counters, [&](Expr counter) { return dependsOn(e, counter); });
}

Expr takeEntryTest(Expr &condition, Expr counter) {
  const Polynomial trips = toPolynomial(counter[1] - counter[0], 64);
  std::vector<Expr> taken, kept;
  for (const Expr test : conjunctsOf(condition)) {
    const bool orders = (test.is(Op::Lt) || test.is(Op::Le)) && isInteger(test[0].type());
    const bool enters =
        orders && toPolynomial(toIndex(test[1]) - toIndex(test[0]), 64) + (test.is(Op::Le) ? 1 : 0) == trips;
    (enters && (test[0].type() != Type::U64 || asInteger(test[0]) == 0) ? taken : kept).push_back(test);
  }
  condition = allOf(kept);
  return allOf(taken);
}

bool dropGuardsOn(Expr &value, std::span<const Expr> counters) {
  bool dropped = false;
  value = Rewriter([&](Expr e) {
    if (!e.is(Op::Load) || !dependsOnAny(e[2], counters))
      return e;
    std::vector<Expr> kept = conjunctsOf(e[2]);
    std::erase_if(kept, [&](Expr condition) { return dependsOnAny(condition, counters); });
    dropped = true;
    return rebuild(e, {e[0], e[1], allOf(kept)});
  })(value);
  return dropped;
}

bool separateGuards(Product &product, size_t side, const Launch &launch) {
  Operand &operand = product.parts.operands[side];
  const std::vector<Expr> &depth = product.parts.depth, &foreign = product.parts.operands[1 - side].axes;
  for (const Expr read : collect(std::array{operand.value, product.guards[side]}, Op::Load)) {
    std::vector<Expr> dropped = conjunctsOf(read[2]);
    std::erase_if(dropped, [&](Expr condition) { return !dependsOnAny(condition, foreign); });
    std::ranges::copy(conjunctsOf(launch.inBounds), std::back_inserter(dropped));
    if (std::ranges::count(launch.inspected, read[0]) == 0)
      operand.mayStray |= !dropped.empty();
    else if (const Expr holds = holdsForEachTerm(dropped, depth, foreign))
      product.applies = both(product.applies, holds);
    else
      return false;
  }
  for (Expr *e : {&operand.value, &product.guards[side]})
    dropGuardsOn(*e, foreign), *e = withoutEntryTests(*e, depth);
  return true;
}

} // namespace systole
