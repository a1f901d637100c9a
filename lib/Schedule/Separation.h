#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with a stage for the rows of each integer box that is a nest of folds; nothing if it has none.
std::optional<StageGraph> separateBoxes(const StageGraph &graph);

} // namespace systole
