// Finds the box of cells in which every clamp, wrap and guard at the border goes the same way.
//
// Each test on a counter is decided as it is in a typical cell, and what that takes is recorded:
// `max(x + dx, 0)` with dx in -2..2 becomes `x + dx`, given x >= 2. A test that would cut off more
// than a margin, such as `x < w / 2` or `(x + y) % 2`, is left for each cell to evaluate.
#pragma once

#include "systole/Polyhedral/Model.h"
#include "systole/Polyhedral/Sample.h"

namespace systole {

struct Interior {
  Body body;              // valid inside the box
  std::optional<Box> box; // a range for each loop; none if the body is valid everywhere
};

Interior findInterior(Model &model, const Nest &nest, const Sample &sample);

/// The guesses at a typical cell that are worth trying, from the likeliest.
std::vector<Sample> samplesOf(const Nest &nest);

} // namespace systole
