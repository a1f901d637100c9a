// Tells a data scope which cells a masked store has written, since their values cannot: the host may have changed its
// own copy of a cell to which the region then stores what the device already had. The marks are a second array of the
// same shape, and a marked element has all bits set.
//
//   if (mask[i]) out[i] = f(in);       a marker, `if (mask[i]) out_marks[i] = ~0`, runs before all other kernels
//   if (g[i] > 0) out[i] = 1;          where the region computes g: a variant of the region has both stores
//   if (a[i] < 0) a[i] = 0;            needs no marks, since a cell that is read must be current on the device
//
// See test/differential/stores_in_data_scopes.cpp.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The plan for calls in a data scope of a region whose `plan` has stores that no marker covers.
Plan analyseWithMarks(Region region, const Plan &plan);

} // namespace systole
