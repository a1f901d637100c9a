// How a Call hands a kernel to CUDA.
#pragma once

#include <systole/runtime.h>

#include <cuda_runtime.h>

#include <cstddef>

// The program and each shared library register their kernels with a CUDA runtime of their own. So what hands a kernel
// to CUDA must not be replaced by another library's copy of the same inline function.
#define SYSTOLE_OWN_COPY __attribute__((visibility("hidden")))

namespace systole {

struct Block {
  dim3 threads;
  size_t sharedBytes;
  Block(dim3 threads, size_t sharedBytes = 0) : threads(threads), sharedBytes(sharedBytes) {}
  Block(unsigned threads = 1) : Block(dim3(threads)) {}
};

namespace detail {

/// The NVTX range of a launch. Without a profiler, each end costs a call and a test.
class LaunchRange {
public:
  explicit LaunchRange(const char *name);
  LaunchRange(const LaunchRange &) = delete;
  LaunchRange &operator=(const LaunchRange &) = delete;
  ~LaunchRange();
};

/// CUDA takes arguments by address, so they must first have exactly the parameters' types.
template <class... Parameters> struct SYSTOLE_OWN_COPY Launcher {
  static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, Block block, Parameters... arguments) {
    void *addresses[] = {static_cast<void *>(&arguments)..., nullptr};
    // Under --default-stream per-thread, null would mean another stream here than in the rest of the runtime.
    cudaStream_t stream = systole_get_stream();
    return cudaLaunchKernel(kernel, grid, block.threads, addresses, block.sharedBytes,
                            stream ? stream : cudaStreamLegacy);
  }
};

} // namespace detail

} // namespace systole
