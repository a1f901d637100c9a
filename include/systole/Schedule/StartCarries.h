#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Gives a carry the value that the launch before would store for it, which often spares that launch.
void startCarries(Plan &plan);

} // namespace systole
