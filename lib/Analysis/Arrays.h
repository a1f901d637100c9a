// What is decided for each array of a region as a whole.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

/// Enters each array in the plan, with its element type.
void describeArrays(const std::vector<Access> &accesses, Plan &plan);

/// Finds the arrays whose accesses all stand under a test of their flat index, as in `if (y * w + x < n)`. isl cannot
/// take the product, so their boxes have whole rows.
void findEnds(const std::vector<Access> &accesses, Plan &plan);

/// Marks the small read-only arrays that every cell reads alike, to be passed as kernel arguments.
void chooseTables(Plan &plan);

/// The runtime pads an input of which kernels read only whole boxes, if it is too short for them.
void dropNeedlessLoadChecks(Plan &plan);

/// Notes the outputs that may be the same array as an input.
void allowInPlace(const Region &region, Plan &plan);

/// Drops the nests that store only to scratch arrays which nothing reads. The call still checks those for overlaps.
void dropDeadLaunches(Plan &plan);

} // namespace systole
