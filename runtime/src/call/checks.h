// What the translator could not prove about a call's arrays, and what follows when it turns out false.
#pragma once

#include "state.h"

namespace systole::detail {

/// Fails the call if something written is also reached by another name. Reads left to a survey are left out.
void checkOverlaps(CallState &call);

/// Fails the call if what surveys found to be read of `array` spans something written.
void checkInspection(CallState &call, const ArrayState &array);

/// Whether a survey of `array` could fail the call.
bool mayReadWritten(const CallState &call, const ArrayState &array);

/// Why the original loop cannot stand in for the kernels, if it cannot.
std::optional<std::string> obstacleToOriginal(const CallState &call);

/// True if no check has failed. Otherwise warns that the original loop will run, or raises an error if it cannot.
bool mayProceed(CallState &call);

} // namespace systole::detail
