#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Adds to a time loop's alternatives the largest tile that can stand still in a block's registers, and a smaller one
/// for grids that would leave multiprocessors idle.
void offerStationaryTiles(Fusion &fusion, const Repeat &loop, const Plan &plan);

} // namespace systole
