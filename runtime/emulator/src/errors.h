#pragma once

#include <cuda_runtime.h>

namespace systole::emulator {

/// Keeps `error` for cudaGetLastError, and returns it.
cudaError_t fail(cudaError_t error);

/// For faults in a kernel or its launch, which are bugs that no caller should get the chance to ignore.
[[noreturn, gnu::format(printf, 1, 2)]] void abortWith(const char *format, ...);

} // namespace systole::emulator
