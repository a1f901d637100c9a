#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with each integer window taken row by row; nothing if it has none.
std::optional<StageGraph> regroupByRows(const StageGraph &graph);

} // namespace systole
