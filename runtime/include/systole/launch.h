// How a Call hands a kernel to CUDA.
#pragma once

#include <systole/runtime.h>
#include <systole/toolkit.h>

#include <cuda_runtime.h>

#include <cstddef>

// The program and each shared library register their kernels with a CUDA runtime of their own. So what hands a kernel
// to CUDA must not be replaced by another library's copy of the same inline function.
#define SYSTOLE_OWN_COPY __attribute__((visibility("hidden")))

namespace systole {

struct Block {
  dim3 threads;
  size_t sharedBytes;
  bool startsEarly = false; // while the last kernel ends, for which it must then wait itself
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

/// Only a kernel that was compiled for sm_90 or later can wait for the one before it.
SYSTOLE_OWN_COPY inline bool mayStartEarly(const void *kernel) {
  cudaFuncAttributes attributes = {};
  return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 90;
}

/// Gives the arguments exactly the types of the parameters.
template <class... Parameters> struct SYSTOLE_OWN_COPY Launcher {
  static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, Block block, Parameters... arguments) {

    // Under --default-stream per-thread, null would mean another stream here than in the rest of the runtime.
    cudaStream_t stream = systole_get_stream();
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {
        grid, block.threads, block.sharedBytes, stream ? stream : cudaStreamLegacy, &early, block.startsEarly ? 1U : 0};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
  }
};

} // namespace detail

} // namespace systole
