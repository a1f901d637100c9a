#pragma once

#include "systole/IR/StageGraph.h"

namespace systole {

/// The graph with two cells in each 32-bit value; nothing unless its arrays and stages are integers that 16 bits hold.
std::optional<StageGraph> pairCells(const StageGraph &graph);

} // namespace systole
