#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Graphs with the same results, among which the cost model chooses: with integer windows regrouped or separated, with
/// values shared among cells, with cells in pairs, and with dot products of bytes.
std::vector<StageGraph> otherFormsOf(const StageGraph &graph, const Plan &plan);

} // namespace systole
