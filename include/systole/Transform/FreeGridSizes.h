// Lets the runtime run the steps between exchanges of ghost cells on other arrays, of other sizes: the strips of its
// deep halos. A rank then recomputes its neighbours' cells, so a step must treat all cells alike.
//
//   for y in 1..h-1, x in 1..w-1: v[y * w + x] = f(u[y * w + x - 1])      becomes the same with u, v, both ends and the
//   row's length as Params that the runtime gives, and a note that u is read one cell before a rank's own
#pragma once

#include "systole/Transform/RepeatInHostLoop.h"

namespace systole {

/// Otherwise it says why a rank cannot do so.
std::optional<std::string> freeGridSizes(RepeatedRegion &steps);

} // namespace systole
