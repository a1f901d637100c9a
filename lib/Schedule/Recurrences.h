#pragma once

#include "systole/Schedule/Schedule.h"

namespace systole {

/// Chooses the numbers of a launch's scan or wavefront, or drops it where the parallel mapping is asked for.
void scheduleRecurrence(Launch &launch, const Plan &plan, const Requests &requests, const Tuning &tuning);

/// Lets the iterations of a loop around one wavefront follow each other through the arrays, if they are all alike.
bool overlapSweeps(Repeat &repeat, const Requests &requests);

} // namespace systole
