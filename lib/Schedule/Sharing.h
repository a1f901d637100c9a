#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with a stage for each costly value that it computes at several offsets; nothing if it has none.
std::optional<StageGraph> shareShiftedValues(const StageGraph &graph, const Target &target);

} // namespace systole
