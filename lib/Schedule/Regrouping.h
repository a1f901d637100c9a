#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Unrolls the folds over taps that hold no floating point, unless they are very long.
StageGraph writeOutIntegerWindows(StageGraph graph);

/// The graph with each integer window taken row by row; nothing if it has none.
std::optional<StageGraph> regroupByRows(const StageGraph &graph);

} // namespace systole
