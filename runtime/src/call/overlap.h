// Whether strided sets of bytes meet. Answers are exact, except that a search which grows too long, as it can for
// interleaved arrays with unrelated strides, gives up and says that they may.
#pragma once

#include "footprint.h"

namespace systole::detail {

bool mayOverlap(Address aBase, const Footprint &a, Address bBase, const Footprint &b);

/// Whether two elements of the box share a byte. The box must have a footprint.
bool mayOverlapItself(Box box, Index elementBytes);

} // namespace systole::detail
