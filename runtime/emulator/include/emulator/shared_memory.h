// What a GPU's compiler and hardware do for shared memory, and here must be asked for.
#pragma once

#include <stddef.h>

namespace systole::emulator {

/// What the launch asked for.
extern __thread unsigned char *dynamicSharedMemory;

/// Holds a __shared__ variable against the kernel's limits, once however often it is named.
void countSharedVariable(const void *variable, size_t bytes);

/// cp.async, with its commit_group and wait_group. The first takes back up to 16 bytes that were just copied, until
/// the wait.
void holdAsyncCopy(void *to, size_t bytes);
void commitAsyncCopies();
void awaitAsyncCopies(unsigned pending);

} // namespace systole::emulator
