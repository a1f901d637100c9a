// Which layout each array has on the device: as a clause or a flag says, or else as the cost model does.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Schedules a plan. With the flag, a clause is followed only where it can be.
using Scheduler = std::function<void(Plan &, bool)>;

/// The region's plan on the source's layout, with no condition. Before it or in its place, one on another layout.
std::vector<Variant> planLayouts(const Region &region, const Plan &source, const Scheduler &schedule, bool mayDecline);

} // namespace systole
