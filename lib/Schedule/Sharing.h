#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The graph with a stage for each costly value that it computes at several offsets: as it is written, and with its
/// integer windows regrouped. Either is left out if it has no such value.
std::vector<StageGraph> waysToShare(const StageGraph &graph, const Target &target);

} // namespace systole
