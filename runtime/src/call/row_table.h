// What a call does for its tables of rows, besides arranging them.
#pragma once

#include "state.h"

namespace systole::detail {

/// Fails the call if gathered rows overlap anything else of it, and either is written.
void checkGatheredRows(CallState &call);

/// After the call's copies have come back: stores what has changed to the rows, or leaves that to the implicit scope.
void finishGatheredRows(CallState &call);

} // namespace systole::detail
