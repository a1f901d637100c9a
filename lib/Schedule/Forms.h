#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Graphs with the same results, among which the cost model chooses: with integer windows regrouped, with values shared
/// among cells, and with cells in pairs.
std::vector<StageGraph> otherFormsOf(const StageGraph &graph, const Target &target);

} // namespace systole
