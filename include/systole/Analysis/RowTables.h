// Which rows of a table a region may touch, and which bytes of them. The call needs that before it has a pitch.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Throws a Refusal where nothing bounds them.
std::vector<RowTablePlan> planRowTables(const Region &region);

} // namespace systole
