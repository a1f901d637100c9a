// Tap loops that add to the cell in memory, as the folds that can be specialised and padded.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// Whether the loop runs over a window, and adds each tap to the cell's element in memory: `out[x] += k[i] * in[x +
/// i]`.
bool accumulatesTaps(Expr counter, const Body &body, const std::vector<Expr> &counters);

/// Makes folds of such loops where they are innermost.
void foldTapLoops(Region &region);

} // namespace systole
