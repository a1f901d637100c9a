#pragma once

#include "systole/Schedule/Schedule.h"

namespace systole {

/// Merges the steps of time loops and fuses consecutive launches, which have their own schedules, where that pays.
/// If it merges no time loop, it gives the reason.
std::string fuse(Plan &plan, const Requests &requests, const Tuning &tuning);

/// Whether a pass of this depth ends in an array that it reads, which then needs a second copy.
bool needsMirror(const Rim &rim, const Repeat &loop, int depth);

/// A loop over w * h cells has two.
size_t dimensionsOf(const Nest &nest);

} // namespace systole
