#pragma once

#include "systole/Schedule/Schedule.h"

namespace systole {

/// Gives each systolic nest and each fusion other ways to run, unless the user or the tuner has set its schedule.
void offerAlternatives(Plan &plan, const Requests &requests, const Tuning &tuning);

} // namespace systole
