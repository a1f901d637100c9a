#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// A wide 3D star may hold many planes, halos and all, and use the halos of only one. This gives the taps in that
/// plane an input of their own, which loads it again from the cache when it is due. Nothing if no input is like that.
std::optional<StageGraph> reloadPlanes(const StageGraph &graph, const Schedule &schedule);

} // namespace systole
