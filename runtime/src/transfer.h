// Moving a host array to a device buffer of its own, and back.
#pragma once

#include "state.h"

namespace systole::detail {

/// Gives the array a buffer that covers its span, and queues the copy of what the region needs from it.
/// If it had a smaller buffer, the contents of that one carry over.
void copyIn(Site site, ArrayState &array);

/// Queues the copies of the written boxes.
void copyOut(Site site, const ArrayState &array);

/// Reads a few bytes of device memory, once the thread's stream has reached this point.
void fetch(Site site, const char *name, void *host, const void *device, Index bytes);

} // namespace systole::detail
