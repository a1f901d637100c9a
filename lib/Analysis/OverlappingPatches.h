// `image[(y * step + j) * w + x * step + i] += ...` adds patches that overlap unless the step is their size. isl cannot
// multiply by the step, and takes j and i for dimensions of their own. See resampling.c.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// Whether the nest adds such patches, and has a loop over j or i outside all those over y and x. Its outermost loop
/// should then stay on the host.
bool startsOverlappingPatches(const Nest &nest, const std::vector<NestLoop> &outer);

} // namespace systole
