#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with what it loads alike in all cells of a tile, such as an image's own weights, held in registers.
/// Empty if there is nothing of the kind.
std::optional<StageGraph> holdInvariants(const StageGraph &graph, const Plan &plan);

/// The registers that those take.
int invariantRegistersOf(const StageGraph &graph);

} // namespace systole
