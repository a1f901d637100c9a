#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with its weighted sums of bytes taken four terms at a time; nothing if it has none.
std::optional<StageGraph> useDotProducts(const StageGraph &graph, const Plan &plan);

} // namespace systole
