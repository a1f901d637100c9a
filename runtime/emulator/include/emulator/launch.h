// Launching a kernel, which here is an ordinary function.
#pragma once

#include "../cuda_runtime_api.h"

#include <utility>

namespace systole {
namespace emulator {

/// Calls body(context) once for each thread of the grid. Aborts on a shape that CUDA would refuse.
void runGrid(dim3 grid, dim3 block, size_t parameterBytes, void (*body)(void *), void *context);

template <class... Parameters, size_t... I>
void runKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments, std::index_sequence<I...>) {
  auto thread = [&] { kernel(*static_cast<Parameters *>(arguments[I])...); };
  size_t parameterBytes = 0;
  const size_t sizes[] = {sizeof(Parameters)..., 0};
  for (const size_t size : sizes)
    parameterBytes += size;
  runGrid(grid, block, parameterBytes, [](void *context) { (*static_cast<decltype(thread) *>(context))(); }, &thread);
}

} // namespace emulator
} // namespace systole

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t /*sharedBytes*/ = 0, cudaStream_t /*stream*/ = nullptr) {
  systole::emulator::runKernel(kernel, grid, block, arguments, std::index_sequence_for<Parameters...>());
  return cudaSuccess;
}
