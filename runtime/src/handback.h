// Gives variables outside a region the values that it leaves them.
#pragma once

#include "state.h"

namespace systole::detail {

/// Waits for the kernels only if a variable on the host takes a value that they computed.
void deliverHandbacks(const CallState &call);

} // namespace systole::detail
