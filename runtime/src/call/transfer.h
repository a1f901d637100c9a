// Moving host arrays to the device, and back.
#pragma once

#include "state.h"

namespace systole::detail {

/// A copy keeps its original's address modulo the widest load, so that both are aligned alike.
inline Index leadOf(Index address) { return address & 15; }

/// Whether some of the array's span may be missing from the host's memory, since the loop need not touch it.
bool mayHaveHoles(const ArrayState &array);

/// Both queue their copies, and give one line of the trace. Of `partly`, only what differs from `before` is stored.
void upload(Site site, const char *name, Address device, Address host, Interval bytes, bool mayHaveHoles);
void download(Site site, const char *name, Address host, Address device, const Footprints &wholly,
              const Footprints &partly, Snapshot before);

/// Gives the array a buffer that covers its span, and queues the copy of what the region needs from it.
/// If it had a smaller buffer, the contents of that one carry over.
void copyIn(Site site, ArrayState &array);

/// Subscript zero is as well aligned as in an array from cudaMalloc.
void allocateTemporary(Site site, ArrayState &array);

/// Keeps what copyIn() brought of the cells that the loop may skip, for copyOut().
void takeSnapshot(Site site, ArrayState &array);
void copyOut(Site site, const ArrayState &array);

/// What exists of the bytes that kernels may touch in an array on the device.
Interval allocatedPartOf(Site site, ArrayState &array);

/// If kernels would read past the allocation of an input on the device, has them read a longer copy instead.
void padIfShort(Site site, ArrayState &array);

/// Reads host memory that need not exist. False if some of it does not.
bool readWhatExists(Site site, const char *name, void *to, const void *from, Index bytes);

/// Reads a few bytes of device memory, once the thread's stream has reached this point.
void fetch(Site site, const char *name, void *host, const void *device, Index bytes);

} // namespace systole::detail
