// Moving host arrays to the device, and back.
#pragma once

#include "state.h"

namespace systole::detail {

/// A copy keeps its original's address modulo the widest load, so that both are aligned alike.
inline Index leadOf(Index address) { return address & 15; }

/// Both queue their copies, and give one line of the trace.
void upload(Site site, const char *name, Address device, Address host, Interval bytes);
void download(Site site, const char *name, Address host, Address device, const Footprints &footprints);

/// Gives the array a buffer that covers its span, and queues the copy of what the region needs from it.
/// If it had a smaller buffer, the contents of that one carry over.
void copyIn(Site site, ArrayState &array);

/// Reads a few bytes of device memory, once the thread's stream has reached this point.
void fetch(Site site, const char *name, void *host, const void *device, Index bytes);

} // namespace systole::detail
