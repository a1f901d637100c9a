// What a kernel reads, and where its lanes find it.
#pragma once

#include "systole/IR/Plan.h"
#include "systole/Report/Explanation.h"

namespace systole {

/// Each fills in the kernel's `reads` and `shape`.
void followReads(KernelFacts &kernel, const Launch &launch, const Plan &plan);
void followReads(KernelFacts &kernel, const Fusion &fusion, const Plan &plan);

/// Each once, in order.
std::vector<std::string> distinctNamesOf(const std::vector<Expr> &things);

} // namespace systole
