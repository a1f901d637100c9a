#pragma once

#include "systole/IR/StageGraph.h"

namespace systole {

/// Replaces operations by cheaper ones that give the same for the values which they can meet.
void cheapenOperations(StageGraph &graph);

} // namespace systole
