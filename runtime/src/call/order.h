// Earlier work on the thread's stream may still read and write pinned and managed memory. Where the host touches that
// on a region's behalf, it waits first.
#pragma once

#include "state.h"

namespace systole::detail {

/// Before the host loads or stores a scalar. An error during a capture, unless the scalar is in pageable memory.
void awaitScalar(CallState &call, const char *name, Whereabouts where);

/// Before the host reads the call's arrays, for a kernel's arguments or for a copy, which takes pageable memory at
/// once.
void awaitArrays(CallState &call);

/// Before the original loop, which may touch anything.
void awaitOriginal(CallState &call);

/// Before a host statement of a split one touches these bytes. False if they do not need the wait, which is then still
/// to come.
bool awaitHostAccess(Site site, Interval bytes);

} // namespace systole::detail
