// Undoes tiling by hand. A loop over tiles k = 0, 1, ... and a loop over i within a tile become one
// loop over y, where y is i or i + T * k, if y then runs from L + T * k to at most T further, and the
// body turns out to need only y.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kLargestPlainTile = 32;

/// The polynomials whose least is `bound`.
std::vector<Polynomial> limitsIn(const Polynomial &bound) {
  for (const auto &[monomial, coefficient] : bound.terms()) {
    if (coefficient != 1 || monomial.size() != 1 || !monomial[0].is(Op::Min))
      continue;
    const Polynomial rest = bound - Polynomial::atom(monomial[0]);
    std::vector<Polynomial> limits = limitsIn(rest + withoutWrapping(toIndex(monomial[0][0])));
    std::ranges::copy(limitsIn(rest + withoutWrapping(toIndex(monomial[0][1]))), std::back_inserter(limits));
    return limits;
  }
  return {bound};
}

std::optional<Nest> merge(const Nest &nest, size_t outer, size_t inner) {
  const Expr tile = nest.loops[outer].counter, within = nest.loops[inner].counter;
  const auto usesTile = [&](Expr e) { return dependsOn(e, tile); };
  const auto varies = [&](Expr e) { return nest.varies(e); };
  const Polynomial first = withoutWrapping(within[0]);
  std::vector<Polynomial> limits = limitsIn(withoutWrapping(within[1]));
  const auto whole =
      std::ranges::find_if(limits, [&](const Polynomial &limit) { return !(limit - first).hasAtom(varies); });
  if (whole == limits.end() || nest.varies(tile[0]) || nest.varies(tile[1]))
    return std::nullopt;
  const Polynomial size = *whole - first;
  limits.erase(whole);
  // Whole rows that follow each other are no tiles: their loops are axes.
  if (!usesTile(within) && size.asConstant().value_or(INT64_MAX) > kLargestPlainTile)
    return std::nullopt;

  Polynomial start = first;
  const Polynomial slope = start.extractFactorOf(tile), shift = (size - slope) * Polynomial::atom(tile);
  if (start.hasAtom(varies) || (!slope.isZero() && slope != size))
    return std::nullopt;
  const Polynomial lower = start + size * toPolynomial(tile[0], 64);
  Expr upper = (start + size * toPolynomial(tile[1], 64)).toExpr();
  for (const Polynomial &limit : limits) {
    if ((limit + shift).hasAtom(varies))
      return std::nullopt;
    const bool tilesCoverIt = tile[1] == binary(Op::Div, (limit + shift - lower + size - 1).toExpr(), size.toExpr());
    upper = tilesCoverIt && limits.size() == 1 ? (limit + shift).toExpr()
                                               : binary(Op::Min, upper, (limit + shift).toExpr());
  }

  // A negative number of tiles of a negative size holds no cells.
  upper = select(less(index(0), size.toExpr()), upper, lower.toExpr());

  const Expr merged =
      fresh(Op::Counter, shift.isZero() || bytesOf(tile.type()) <= bytesOf(within.type()) ? within.type() : tile.type(),
            within->name, {lower.toExpr(), upper});
  Rewriter rewrite({}, [&](Expr e) {
    if (!usesTile(e) && !dependsOn(e, within))
      return e;
    if (e.is(Op::Lt) && isUnsigned(e[0].type()) && withoutWrapping(e[1] - e[0]) == size) // yy < yy + T
      return less(index(0), size.toExpr());
    if (!isInteger(e.type()) || e->loads || (e.is(Op::Counter) && e != within))
      return Expr();
    Polynomial value = toResidue(e);
    const Polynomial factor = value.extractFactorOf(within);
    value += factor * (Polynomial::atom(merged) - shift);
    const bool resolved = !value.hasAtom([&](Expr atom) { return usesTile(atom) || dependsOn(atom, within); });
    return resolved ? named(inTypeOf(e, value), e->name) : Expr();
  });

  Nest untiled = nest;
  untiled.loops[inner].counter = merged;
  untiled.loops.erase(untiled.loops.begin() + static_cast<std::ptrdiff_t>(outer));
  untiled.rewrite(std::ref(rewrite));
  const auto stale = [&](Expr e) { return usesTile(e) || dependsOn(e, within); };
  if (untiled.body.stores.empty() || std::ranges::any_of(expressionsOf(untiled.body), stale) ||
      std::ranges::any_of(untiled.counters(), stale))
    return std::nullopt;
  return untiled;
}

} // namespace

std::optional<Nest> untile(const Nest &nest) {
  for (size_t outer = 0; outer < nest.loops.size(); ++outer)
    for (size_t inner = outer + 1; inner < nest.loops.size(); ++inner)
      if (auto untiled = merge(nest, outer, inner))
        return untiled;
  return std::nullopt;
}

} // namespace systole
