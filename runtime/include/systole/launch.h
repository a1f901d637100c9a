// How a Call hands a kernel to CUDA.
#pragma once

#include <systole/runtime.h>

#include <cuda_runtime.h>

#include <cstddef>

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

  const char *mapping() const;

private:
  const char *name_;
};

/// CUDA takes arguments by address, so they must first have exactly the parameters' types.
template <class... Parameters> struct Launcher {
  static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, Block block, Parameters... arguments) {
    void *addresses[] = {static_cast<void *>(&arguments)..., nullptr};
    return cudaLaunchKernel(kernel, grid, block.threads, addresses, block.sharedBytes, systole_get_stream());
  }
};

} // namespace detail

} // namespace systole
