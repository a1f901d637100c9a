// Where cells add to each other's elements, each element can instead collect its own terms, in the order in which the
// source adds them. That is exact if no two places are one element, which the call checks.
#pragma once

#include "systole/IR/Nest.h"
#include "systole/IR/Polynomial.h"

namespace systole {

struct Gathered {
  Nest nest;
  Expr isExact;
};

/// For one store that tap loops move as the cells do. Nothing for any other nest.
std::optional<Gathered> gatherWindows(Nest nest);
/// For several stores a few cells apart. Nothing for any other nest.
std::optional<Gathered> gatherNeighbours(const Nest &nest);

/// One dimension of a stored array, and the loops that move along it, outermost first.
struct StoreAxis {
  Polynomial step;
  std::vector<size_t> loops;
};
/// Largest step first. None unless the address is linear in the counters.
std::vector<StoreAxis> storeAxesOf(const Nest &nest, Expr bytes);

struct Places {
  Expr first, end;

  /// Leaves out the values of `place` that these tests rule out, and drops the tests that this makes needless.
  void narrow(const Polynomial &place, std::vector<Expr> &tests);
  /// Whether a counter of this type can take them all.
  Expr fit(Type type) const;
};

struct Extent {
  Expr step, trips;
};
/// With a counter for each axis.
std::vector<Extent> extentsOf(const std::vector<StoreAxis> &axes, const std::vector<Expr> &counters);
/// That all the later extents fit within a step of each, so that no two places are one element.
Expr areNested(const std::vector<Extent> &extents, Expr elementBytes);

} // namespace systole
