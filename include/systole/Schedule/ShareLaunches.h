#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Makes consecutive thin nests, such as walls and ghost layers, the parts of one kernel.
void shareLaunches(Plan &plan, const Requests &requests);

} // namespace systole
