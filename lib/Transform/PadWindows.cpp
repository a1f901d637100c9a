#include "PadWindows.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>

namespace systole {
namespace {

bool isClip(Expr e) { return (e.is(Op::Min) || e.is(Op::Max)) && e[0]->variables.empty() != e[1]->variables.empty(); }

Expr withoutClips(Expr root, bool keepsVarying) {
  return Rewriter([&](Expr e) { return !isClip(e) ? e : e[e[0]->variables.empty() == keepsVarying ? 1 : 0]; })(root);
}

Polynomial termsOf(Expr e) { return toPolynomial(e, 64); }

/// Values of which `bound` is the largest, for Op::Max, or the smallest.
std::vector<Polynomial> operandsOf(const Polynomial &bound, Op extreme) {
  for (const auto &[monomial, coefficient] : bound.terms())
    if (monomial.size() == 1 && isClip(monomial[0]) && isSigned(monomial[0].type()) &&
        monomial[0].is(extreme) == (coefficient > 0)) {
      std::vector<Polynomial> all;
      for (const Expr operand : monomial[0]->operands)
        std::ranges::copy(operandsOf(bound + (termsOf(operand) - Polynomial::atom(monomial[0])) * coefficient, extreme),
                          std::back_inserter(all));
      return all;
    }
  return {bound};
}

class Padder {
public:
  Padder(Substitution widest, std::vector<Expr> cells, std::int64_t slack)
      : widen_({}), cells_(std::move(cells)), slack_(slack) {
    for (const Expr cell : cells_) // Their bounds stay.
      widest[cell] = cell;
    widen_ = substituter(std::move(widest));
  }

  Expr pad(Expr node) {
    Fold fold = Fold::of(node);
    const Expr old = fold.counter;
    if (widthOf(old))
      return node;
    const std::optional<std::int64_t> width = widthOf(widen_(old));
    const std::optional<Polynomial> place = placeOf(fold);
    if (!width || !place)
      return fail(node);
    const Polynomial start = *place + termsOf(old[0]), end = *place + termsOf(old[1]);
    const Polynomial first = termsOf(widen_(unclipped(place->toExpr()) + unclippedFor(old, old[0])));
    fold.counter = fresh(Op::Counter, Type::I32, old->name, {index(0), index(*width)});
    const Polynomial trip = Polynomial::atom(fold.counter);

    Expr isInside = boolean(true), isUnclipped = isInside, from, to;
    const auto require = [&](Expr test, const Polynomial &bound, Expr &end) {
      isInside = both(isInside, test);
      if (isInvariant(bound.toExpr()) && !end)
        end = bound.toExpr();
      else
        isUnclipped = both(isUnclipped, test);
    };
    for (const Polynomial &bound : operandsOf(start - first, Op::Max))
      require(lessEqual(bound.toExpr(), trip.toExpr()), bound, from);
    for (const Polynomial &bound : operandsOf(end - first, Op::Min))
      require(less(trip.toExpr(), bound.toExpr()), bound, to);
    if (!from || !to)
      return fail(node);
    for (const Expr test : {lessEqual(index(0), from), lessEqual(to, index(*width)),
                            lessEqual(index(shortestFor(*width)), collectTerms(to - from))})
      if (std::ranges::count(fits, test) == 0)
        fits.push_back(test);

    const auto varies = [&](Expr e) {
      return dependsOn(e, old) || dependsOn(e, fold.counter) ||
             std::ranges::any_of(fold.variables, [&](const Fold::Variable &v) { return dependsOn(e, v.self); });
    };
    const auto saysItRuns = [&](Expr test) {
      return test.is(Op::Lt) && isInteger(test[0].type()) && termsOf(test[1]) - termsOf(test[0]) == end - start;
    };
    const auto tidy = [&](Expr e) {
      if (e.is(Op::Load)) {
        std::vector<Expr> tests = conjunctsOf(e[2]);
        std::erase_if(tests, saysItRuns);
        return rebuild(e, {e[0], e[1], both(isInside, allOf(tests))});
      }
      const bool isSum = (e.is(Op::Add) || e.is(Op::Sub)) && isInteger(e.type()) && !e->loads;
      return isSum && isLinear(toResidue(e)) ? inTypeOf(e, toResidue(e)) : e;
    };
    const Expr position = (first + trip - *place).toExpr(old.type());
    Rewriter shift(tidy, [&](Expr e) { return e == old ? position : varies(e) ? Expr() : e; });
    const Expr isTaken = both(isUnclipped, isBetween(fold.counter, from, to));
    fold.proceed = isTrue(fold.proceed) ? fold.proceed : either(negate(isTaken), shift(fold.proceed));
    for (Fold::Variable &variable : fold.variables)
      variable.next = select(isTaken, shift(variable.next), variable.self);
    return fold.node();
  }

  std::vector<Expr> fits;

private:
  Expr fail(Expr node) {
    fits.push_back(boolean(false));
    return node;
  }

  std::int64_t shortestFor(std::int64_t width) const { return std::max(width - slack_, width / 2 + 1); }

  /// For a window that fits, and so has most of the trips. This shows nvcc which of them need no test.
  Expr isBetween(Expr trip, Expr from, Expr to) const {
    const std::int64_t width = tripsOf(trip).value_or(0), shortest = shortestFor(width);
    std::int64_t lastFrom = width - shortest, firstTo = shortest;
    if (const auto start = asInteger(from))
      lastFrom = *start, firstTo = *start + shortest;
    else if (const auto sum = (termsOf(from) + termsOf(to)).asConstant()) // It grows to both sides.
      lastFrom = floorDivide(*sum - shortest, 2), firstTo = *sum - lastFrom;
    const auto narrow = [](Expr bound) { return termsOf(bound).toExpr(Type::I32); };
    return both(either(lessEqual(integer(Type::I32, lastFrom), trip), lessEqual(narrow(from), trip)),
                either(less(trip, integer(Type::I32, firstTo)), less(trip, narrow(to))));
  }

  static bool isLinear(const Polynomial &sum) {
    return std::ranges::all_of(sum.terms(), [](const auto &term) { return term.first.size() <= 1; });
  }

  bool movesWithCells(Expr e) const {
    return std::ranges::any_of(cells_, [&](Expr cell) { return dependsOn(e, cell); });
  }

  /// What a subscript adds to the counter: `x - r` in `in[(y + j) * w + x - r + i]`.
  std::optional<Polynomial> placeOf(const Fold &fold) const {
    std::vector<Expr> addresses;
    for (const Expr read : collect(fold.node(), Op::Load))
      addresses.push_back(read[1]);
    std::optional<Polynomial> place;
    walk(addresses, [&](Expr e) {
      if (!place && (e.is(Op::Add) || e.is(Op::Sub)) && dependsOn(e, fold.counter) && movesWithCells(e)) {
        const Polynomial sum = linearPartOf(e);
        const std::int64_t way = sum.coefficient({fold.counter});
        if (way == 1 || way == -1)
          place = sum * way - Polynomial::atom(fold.counter);
      }
      return !place;
    });
    return place;
  }

  /// Leaves out products, which belong to other axes.
  static Polynomial linearPartOf(Expr e) {
    if (e.is(Op::Add) || e.is(Op::Sub))
      return linearPartOf(e[0]) + linearPartOf(e[1]) * (e.is(Op::Add) ? 1 : -1);
    if (e.is(Op::Convert) && isInteger(e[0].type()))
      return linearPartOf(e[0]);
    return e->loads || (e.is(Op::Mul) && !isInvariant(e)) ? 0 : termsOf(e);
  }

  Rewriter widen_;
  std::vector<Expr> cells_;
  std::int64_t slack_;
};

} // namespace

Expr unclipped(Expr root) { return withoutClips(root, true); }

Expr unclippedFor(Expr counter, Expr root) {
  const Expr trips = counter[1] - counter[0];
  std::vector<Expr> ends;
  for (const Expr cell : trips->variables)
    if (cell.is(Op::Counter))
      ends.push_back(cell[1]);
  const std::vector<Expr> extents = hostScalarsOf(ends);
  // The wrong sides leave a length that varies, or the grid's.
  const auto unlikeness = [&](bool keepsVarying) {
    const Expr length = withoutWrapping(withoutClips(trips, keepsVarying)).toExpr();
    return !length->variables.empty()
               ? 2
               : std::ranges::includes(extents, hostScalarsOf({&length, 1})) && !asInteger(length);
  };
  return withoutClips(root, unlikeness(true) <= unlikeness(false));
}

Polynomial unclippedTrips(Expr counter) { return withoutWrapping(unclippedFor(counter, counter[1] - counter[0])); }

std::optional<std::int64_t> widthOf(Expr counter) { return unclippedTrips(counter).asConstant(); }

Expr padWindows(Region &region, const Substitution &widest, std::int64_t slack) {
  std::vector<Expr> cells;
  forEachBody(region.statements, [&](const Body &, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops)
      cells.push_back(loop->counter);
  });
  Padder padder(widest, cells, slack);
  Rewriter pad([&](Expr e) { return e.is(Op::Fold) ? padder.pad(e) : e; });
  rewriteAll(region, std::ref(pad));
  return allOf(padder.fits);
}

} // namespace systole
