#pragma once

#include "systole/IR/Plan.h"
#include "systole/Kernel/Kernel.h"

namespace systole {

struct Lowered {
  Program program;
  std::vector<Expr> arguments; // the Params that its launcher takes
};

/// The kernels of a region, and a launcher that runs the first variant whose condition holds. The last has none.
Lowered lower(const std::vector<Variant> &variants);

} // namespace systole
