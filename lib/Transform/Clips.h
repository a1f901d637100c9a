// Spellings of a window that is clipped at the border, as the signed `min` and `max` that can be specialised and
// padded.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// Restates the bounds of tap loops: `x > r ? x - r : 0` becomes `max(x - r, 0)`. For unsigned types that holds only
/// while nothing wraps around, which is the condition that it gives.
Expr restateClips(Region &region);

} // namespace systole
