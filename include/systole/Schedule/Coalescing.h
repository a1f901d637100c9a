#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Adds to each kernel's cost what its layout wastes, and prices those that had no schedule to choose.
void priceAccesses(Plan &plan);

} // namespace systole
