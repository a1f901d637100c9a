// Under -fwrapv all signed arithmetic has been made unsigned, which hides the shape of subscripts and bounds. This
// makes those signed again, and has the call check that none comes near overflowing:
//
//   a[int(unsigned(y) * unsigned(w) + unsigned(x))]   becomes   a[y * w + x], if |h| * |w| + |w| <= INT_MAX
//
// Hashes, which have large factors, and arithmetic on data stay unsigned. See wrapping_signed_arithmetic.c.
#pragma once

#include "systole/IR/Region.h"

namespace systole {

void unwrapIndices(Region &region);

} // namespace systole
