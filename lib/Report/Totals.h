#pragma once

#include "systole/IR/Plan.h"
#include "systole/Report/Explanation.h"

namespace systole {

/// For a step of each time loop, and for what the plan launches outside them. `kernels` are the plan's.
std::vector<Totals> totalsOf(const Plan &plan, const std::vector<KernelFacts> &kernels);

} // namespace systole
