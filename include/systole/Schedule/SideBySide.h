#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Marks the launches that can run at the same time as the one before.
void placeSideBySide(Plan &plan);

} // namespace systole
