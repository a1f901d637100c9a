// Gives variables outside a region the values that it leaves them.
#pragma once

#include "state.h"

namespace systole::detail {

/// Those on the host that take their values from temporary arrays. If there are any, this waits for the kernels.
void fetchResults(const CallState &call);

/// All the others, once the written arrays are back.
void deliverHandbacks(const CallState &call);

} // namespace systole::detail
