// Registers cannot be indexed at run time, so a systolic kernel needs the window's size. When tap
// loops take theirs from variables, the region is copied for the values that give the common windows.
#include "systole/IR/Build.h"
#include "systole/IR/Contraction.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kLargestTried = 16;

bool isCommon(std::int64_t width, size_t dimensions) {
  if (dimensions == 1 && (width == 4 || width == 8 || width == 16))
    return true;
  return width % 2 == 1 && width >= 3 && width <= (dimensions > 2 ? 5 : 9);
}

/// The trips of a tap loop far from the border, where its clipping `min` and `max` do nothing.
std::optional<std::int64_t> widthOf(Expr counter) {
  Rewriter unclip([](Expr e) {
    if ((!e.is(Op::Min) && !e.is(Op::Max)) || e[0]->variables.empty() == e[1]->variables.empty())
      return e;
    return e[0]->variables.empty() ? e[1] : e[0];
  });
  return withoutWrapping(unclip(counter[1] - counter[0])).asConstant();
}

/// Whether a fold runs along an axis that two arrays share, each for cells of its own, as in a matrix product.
bool isSharedAxis(Expr fold, const std::vector<const Loop *> &loops) {
  std::vector<Expr> cells;
  for (const Loop *loop : loops)
    if (tripsOf(loop->counter).value_or(kLargestTried) >= kLargestTried / 2)
      cells.push_back(loop->counter);
  std::vector<Expr> reads = collect(fold, Op::Load);
  std::erase_if(reads, [&](Expr read) { return !dependsOn(read[1], fold[0]); });
  const auto hasOwnCell = [&](Expr read, Expr other) {
    return std::ranges::any_of(cells,
                               [&](Expr cell) { return dependsOn(read[1], cell) && !dependsOn(other[1], cell); });
  };
  return std::ranges::none_of(reads, [&](Expr read) { return slides(read, fold[0], cells); }) &&
         std::ranges::any_of(reads, [&](Expr a) {
           return std::ranges::any_of(reads, [&](Expr b) { return hasOwnCell(a, b) && hasOwnCell(b, a); });
         });
}

} // namespace

std::vector<Specialisation> specialiseWindows(const Region &region) {
  bool hasProduct = region.requests.tensor.has_value(); // whose kernel takes any size
  std::vector<Expr> windows, extents;
  size_t dimensions = 0;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops) {
      const Polynomial extent = toPolynomial(loop->counter[1], 64, [](Expr atom) {
        return mayWrap(atom) ? std::optional(toResidue(atom)) : std::nullopt;
      });
      for (const auto &[monomial, coefficient] : extent.terms())
        if (coefficient > 0)
          extents.insert(extents.end(), monomial.begin(), monomial.end());
    }
    for (const Expr fold : collect(expressionsOf(body), Op::Fold))
      if (!widthOf(fold[0])) {
        windows.push_back(fold[0]), dimensions = std::max(dimensions, loops.size());
        hasProduct |= isSharedAxis(fold, loops);
      }
  });
  if (hasProduct)
    return {};

  std::vector<Expr> bounds, sizes;
  for (const Expr counter : windows)
    walk(counter->operands, [&](Expr e) {
      if (isHostScalar(e))
        bounds.push_back(e);
      return !isHostScalar(e) && !e.is(Op::Counter);
    });
  std::ranges::set_difference(hostScalarsOf(bounds), hostScalarsOf(extents), std::back_inserter(sizes));
  if (sizes.empty() || !std::ranges::all_of(sizes, [](Expr size) { return isInteger(size.type()); }))
    return {};

  std::vector<Specialisation> specialisations;
  for (std::int64_t size = 1; size <= kLargestTried; ++size) {
    Substitution values;
    for (const Expr variable : sizes)
      values[variable] = integer(variable.type(), size);
    Rewriter specialise = substituter(values);
    if (!std::ranges::all_of(
            windows, [&](Expr counter) { return isCommon(widthOf(specialise(counter)).value_or(0), dimensions); }))
      continue;
    specialisations.push_back({sizes, size, region});
    rewriteAll(specialisations.back().region, std::ref(specialise));
  }
  return specialisations;
}

} // namespace systole
