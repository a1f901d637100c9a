#pragma once

#include "systole/IR/Plan.h"
#include "systole/Kernel/Kernel.h"
#include "systole/Report/Explanation.h"

#include <span>

namespace systole {

/// Explains a plan's kernels in the order in which they were lowered, and takes their code off the front of
/// `functions`.
std::vector<KernelFacts> explainKernels(const Plan &plan, const std::string &when,
                                        std::span<const Function> &functions);

} // namespace systole
