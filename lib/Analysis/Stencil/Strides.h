// Restates a nest that skips cells as one over all of them, under a mask. One colour of a red-black sweep,
//
//   for y, k:  p[y][1 + (y + c) % 2 + 2 * k] = ...     becomes     for y, x:  if ((x + y + c) % 2 == 1) p[y][x] = ...
//
// See test/differential/colours.c.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

struct MaskedNest {
  Nest nest;
  Expr mask; // Its body must run only where this holds.
};

/// A nest that stores to none of the `fields` has the cells that it reads. Throws an Obstacle if the launch's cells are
/// not a box, and cannot be made one.
MaskedNest withUnitStrides(const Plan &plan, const Launch &launch, const std::set<Expr> &fields);

} // namespace systole
