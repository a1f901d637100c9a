#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The arrays that a pipeline's march looks values up in, and of which it can reach so few elements that each block may
/// keep those in shared memory.
std::map<Expr, Reach> smallLookupsOf(const StageGraph &graph, const Plan &plan);

} // namespace systole
