// Launching a kernel, which here is an ordinary function.
#pragma once

#include "../cuda_runtime_api.h"

#include <utility>

namespace systole {
namespace emulator {

/// Calls body(context) once for each thread of the grid. Aborts on a shape that CUDA would refuse.
void runGrid(dim3 grid, dim3 block, size_t parameterBytes, void (*body)(void *), void *context);

/// A launch with copies of its arguments, which a graph may run long after the call.
struct KernelLaunch {
  virtual ~KernelLaunch() = default;
  virtual void run() = 0;
};

/// Takes ownership.
void enqueueKernel(cudaStream_t stream, KernelLaunch *launch);

template <class Thread> struct LaunchOf final : KernelLaunch {
  LaunchOf(dim3 grid, dim3 block, size_t parameterBytes, const Thread &thread)
      : grid(grid), block(block), parameterBytes(parameterBytes), thread(thread) {}
  void run() override {
    runGrid(grid, block, parameterBytes, [](void *context) { (*static_cast<Thread *>(context))(); }, &thread);
  }
  dim3 grid, block;
  size_t parameterBytes;
  Thread thread;
};

template <class... Parameters>
KernelLaunch *launchOf(void (*kernel)(Parameters...), dim3 grid, dim3 block, const Parameters &...arguments) {
  auto thread = [=] { kernel(arguments...); };
  size_t parameterBytes = 0;
  const size_t sizes[] = {sizeof(Parameters)..., 0};
  for (const size_t size : sizes)
    parameterBytes += size;
  return new LaunchOf<decltype(thread)>(grid, block, parameterBytes, thread);
}

template <class... Parameters, size_t... I>
KernelLaunch *unpackLaunch(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                           std::index_sequence<I...>) {
  return launchOf<Parameters...>(kernel, grid, block, *static_cast<Parameters *>(arguments[I])...);
}

} // namespace emulator
} // namespace systole

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t /*sharedBytes*/ = 0, cudaStream_t stream = nullptr) {
  systole::emulator::enqueueKernel(stream, systole::emulator::unpackLaunch(kernel, grid, block, arguments,
                                                                           std::index_sequence_for<Parameters...>()));
  return cudaSuccess;
}
