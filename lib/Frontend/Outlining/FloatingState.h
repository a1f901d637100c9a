// A kernel sets neither errno nor the host's floating-point flags, so a function that looks at them is refused.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// Throws a Refusal.
void checkFloatingState(const Region &region, const Marked &marked);

} // namespace systole
