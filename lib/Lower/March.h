// A warp's way through its tile: in each step it takes in a row of every input, moves every partial result one
// place on, and stores a finished row.
#pragma once

#include "Routine.h"

namespace systole {

/// `tile` is a runtime Tile, and `spans` holds the Span of each input's array.
void lowerMarch(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, const Code &tile,
                const std::map<Expr, Code> &spans);

} // namespace systole
