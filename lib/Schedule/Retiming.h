#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// The direction of the march, and when each value is computed, so that the fewest registers are held.
Schedule retime(const StageGraph &stages);

} // namespace systole
