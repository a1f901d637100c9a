// What is left to do after a region's original loop, which the host file runs once the launcher has returned zero.
#pragma once

#include "../verify/verification.h"

namespace systole::detail {

/// Brings resident data to the host, until the original loop has run.
void prepareFallback(CallState &call);

/// Has the original loop's results compared with the GPU's.
void prepareComparison(CallState &call);

/// Whether this thread is in an original loop that either of those prepared.
bool isInOriginal();

} // namespace systole::detail
