// Registers cannot be indexed at run time, so a systolic kernel needs the window's size. When tap
// loops take theirs from variables, the region is copied for the values that give the common windows, and
// padded for the wider ones.
#include "Clips.h"
#include "CounterSteps.h"
#include "PadWindows.h"
#include "PlainForm/SmallValues/Guesses.h"
#include "TapLoops.h"
#include "systole/IR/Build.h"
#include "systole/IR/Contraction.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"
#include "systole/Transform/PlainForm.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace systole {
namespace {

/// Those of Gaussians that are cut off at three times a whole sigma.
constexpr std::int64_t kPaddingStep = 6;
constexpr std::array<std::int64_t, 4> kPaddedWidths = {13, 19, 25, 31};

/// A loop over channels is no dimension.
bool isLong(const Loop *loop) { return tripsOf(loop->counter).value_or(INT64_MAX) >= 8; }

bool scalesCells(const Region &region, const std::vector<Expr> &sizes, const std::vector<Expr> &cells) {
  return std::ranges::any_of(collect(expressionsOf(region), Op::Load), [&](Expr read) {
    const Polynomial address = withoutWrapping(read[1]);
    return std::ranges::any_of(address.terms(), [&](const auto &term) {
      return term.first.size() == 2 && std::ranges::find_first_of(term.first, sizes) != term.first.end() &&
             std::ranges::find_first_of(term.first, cells) != term.first.end();
    });
  });
}

/// Windows that tile the grid, as in pooling, are smaller.
bool isCommon(std::int64_t width, size_t dimensions, bool isCube, bool tiles) {
  if (tiles)
    return width >= 2 && width <= 4;
  if (dimensions == 1 && (width == 4 || width == 8 || width == 16))
    return true;
  return width % 2 == 1 && width >= 3 && width <= (isCube ? 5 : 9);
}

/// Whether it reads an array both ways from the cell, as in `u[x - r] + u[x + r]`.
bool isMirrored(Expr fold, const std::vector<Expr> &cells) {
  std::map<Expr, std::set<int>> ways;
  for (const Expr read : collect(fold, Op::Load))
    for (const CounterSteps &steps : counterStepsOf(read[1]))
      for (const Expr cell : steps.contains(fold[0]) ? cells : std::vector<Expr>{})
        for (const int way : {-1, 1})
          if (steps.contains(cell) && steps.at(cell) * way == steps.at(fold[0]))
            ways[read[0]].insert(way);
  return std::ranges::any_of(ways, [](const auto &entry) { return entry.second.size() > 1; });
}

/// Whether a fold runs along an axis that two arrays share, each for cells of its own, as in a matrix product.
bool isSharedAxis(Expr fold, const std::vector<const Loop *> &loops) {
  std::vector<Expr> cells;
  for (const Loop *loop : loops)
    if (isLong(loop))
      cells.push_back(loop->counter);
  std::vector<Expr> reads = collect(fold, Op::Load);
  std::erase_if(reads, [&](Expr read) { return !dependsOn(read[1], fold[0]); });
  const auto follows = [&](Expr read, Expr cell) { // Weights do not, where only a clipped window leads them to it.
    Expr address = read[1];
    for (const Expr counter : read[1]->variables)
      if (counter.is(Op::Counter) && !tripsOf(counter) && widthOf(counter))
        address = unclippedFor(counter, address);
    return dependsOn(address, cell);
  };
  const auto hasOwnCell = [&](Expr read, Expr other) {
    return std::ranges::any_of(cells, [&](Expr cell) { return follows(read, cell) && !follows(other, cell); });
  };
  return std::ranges::none_of(reads, [&](Expr read) { return slides(read, fold[0], cells); }) &&
         std::ranges::any_of(reads, [&](Expr a) {
           return std::ranges::any_of(reads, [&](Expr b) { return hasOwnCell(a, b) && hasOwnCell(b, a); });
         });
}

} // namespace

std::vector<Specialisation> specialiseWindows(Region region) {
  foldTapLoops(region);
  const Expr nothingWraps = restateClips(region);
  bool hasProduct = region.requests.tensor.has_value(); // whose kernel takes any size
  std::vector<Expr> windows, extents, cells;
  std::set<Expr> mirrored;
  size_t dimensions = 0;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    std::vector<Expr> counters;
    std::ranges::transform(loops, std::back_inserter(counters), &Loop::counter);
    for (const Loop *loop : loops) {
      if (!tripsOf(loop->counter) && accumulatesTaps(loop->counter, body, counters)) {
        windows.push_back(loop->counter), dimensions = std::max<size_t>(dimensions, loops.size() / 2);
        continue;
      }
      cells.push_back(loop->counter);
      const Polynomial extent = toPolynomial(loop->counter[1], 64, [](Expr atom) {
        return mayWrap(atom) ? std::optional(toResidue(atom)) : std::nullopt;
      });
      // Of `n + m - 1` cells, either may be the window.
      const auto lengthens = [](const auto &term) { return term.second > 0 && !term.first.empty(); };
      if (std::ranges::count_if(extent.terms(), lengthens) == 1)
        std::ranges::copy(std::ranges::find_if(extent.terms(), lengthens)->first, std::back_inserter(extents));
    }
    for (const Expr fold : collect(expressionsOf(body), Op::Fold))
      if (!widthOf(fold[0])) {
        windows.push_back(fold[0]), dimensions = std::max<size_t>(dimensions, std::ranges::count_if(loops, isLong));
        hasProduct |= isSharedAxis(fold, loops);
        if (asInteger(fold[0][0]) && isMirrored(fold, cells))
          mirrored.insert(fold[0]);
      }
  });
  if (hasProduct)
    return {};

  std::vector<Expr> bounds, sizes;
  for (const Expr counter : windows)
    walk(unclippedTrips(counter).toExpr(), [&](Expr e) {
      if (isHostScalar(e))
        bounds.push_back(e);
      return !isHostScalar(e) && !e.is(Op::Counter);
    });
  std::ranges::set_difference(hostScalarsOf(bounds), hostScalarsOf(extents), std::back_inserter(sizes));
  if (sizes.empty() || !std::ranges::all_of(sizes, [](Expr size) { return isInteger(size.type()); }))
    return {};

  const bool tiles = scalesCells(region, sizes, cells);
  const bool isCube = std::ranges::any_of(collect(expressionsOf(region), Op::Load), [&](Expr read) {
    return std::ranges::count_if(read[1]->variables, [&](Expr v) { return std::ranges::count(windows, v) > 0; }) > 2;
  });
  std::vector<Specialisation> specialisations, padded;
  for (std::int64_t size = 1; size <= kPaddedWidths.back(); ++size) {
    Specialisation version = {boolean(true), {}, region};
    Substitution values;
    for (const Expr variable : sizes) {
      values[variable] = integer(variable.type(), size);
      version.when = both(version.when, equal(variable, values[variable]));
      version.qualifier += fmt::format("{}{} is {}", version.qualifier.empty() ? "" : " and ", variable->name, size);
    }
    Rewriter specialise = substituter(values);
    version.when = both(version.when, specialise(nothingWraps));
    std::set<std::int64_t> widths;
    for (const Expr counter : windows) {
      const std::int64_t trips = widthOf(specialise(counter)).value_or(0);
      widths.insert(mirrored.contains(counter) ? 2 * (counter[0]->value + trips) - 1 : trips);
    }
    const std::int64_t widest = *widths.rbegin();
    if (std::ranges::all_of(widths, [&](std::int64_t width) { return isCommon(width, dimensions, isCube, tiles); })) {
      rewriteAll(version.region, std::ref(specialise));
      specialisations.push_back(std::move(version));
    } else if (widths == std::set<std::int64_t>{2}) { // Pooling, if its stride is a variable of its own.
      rewriteAll(version.region, std::ref(specialise));
      if (!tapSpacingsOf(userAccessesOf(version.region.statements)).empty())
        specialisations.push_back(std::move(version));
    } else if (!tiles && dimensions <= 2 && std::ranges::count(kPaddedWidths, widest) != 0) {
      // The sides of a window with several sizes may differ.
      const std::int64_t slack = sizes.size() > 1 ? widest / 2 : kPaddingStep - 1;
      const Expr fits = both(nothingWraps, padWindows(version.region, values, slack));
      if (!isFalse(fits) && (padded.empty() || padded.back().when != fits)) // `size / 2` is the same for 12 and 13.
        padded.push_back({fits, fmt::format("the window is {} to {} cells across", widest - slack, widest),
                          std::move(version.region), true});
    }
  }
  std::ranges::move(padded, std::back_inserter(specialisations));
  return specialisations;
}

} // namespace systole
