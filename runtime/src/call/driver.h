// What only CUDA's driver can say. Programs do not link it, so its functions are looked up.
#pragma once

#include "address.h"

namespace systole::detail {

/// Of this thread's context, which it must have. Zero on failure.
unsigned long long contextId();

/// The addresses of the allocation that holds this byte, or none.
Interval allocationAround(const void *pointer);

} // namespace systole::detail
