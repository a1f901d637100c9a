// Launching a kernel, which here is an ordinary function.
#pragma once

#include "../cuda_runtime_api.h"

#include <utility>

namespace systole {
namespace emulator {

/// A kernel with copies of its arguments, since it runs after the call that launches it has returned.
struct BoundKernel {
  virtual ~BoundKernel() = default;
  virtual void runThread() = 0;
};

struct LaunchShape {
  dim3 grid, block;
  size_t parameterBytes, sharedBytes;
};

/// Takes ownership. Aborts on a shape that CUDA would refuse.
cudaError_t enqueueKernel(cudaStream_t stream, const void *kernel, const LaunchShape &shape, BoundKernel *bound);

template <class Thread> struct Bound final : BoundKernel {
  explicit Bound(const Thread &thread) : thread(thread) {}
  void runThread() override { thread(); }
  Thread thread;
};

template <class... Parameters>
static BoundKernel *bindKernel(void (*kernel)(Parameters...), const Parameters &...arguments) {
  auto thread = [=] { kernel(arguments...); };
  return new Bound<decltype(thread)>(thread);
}

template <class... Parameters, size_t... I>
static BoundKernel *unpackArguments(void (*kernel)(Parameters...), void **arguments, std::index_sequence<I...>) {
  return bindKernel<Parameters...>(kernel, *static_cast<Parameters *>(arguments[I])...);
}

static bool areKernelsRegistered = false;

} // namespace emulator
} // namespace systole

// As under nvcc, a file's kernels cannot be launched until a constructor of that file has called this.
static void __sti____cudaRegisterAll() { // NOLINT(bugprone-reserved-identifier)
  systole::emulator::areKernelsRegistered = true;
}
__attribute__((constructor)) static void systoleRegisterKernels() { __sti____cudaRegisterAll(); }

template <class... Parameters>
static cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                                    size_t sharedBytes = 0, cudaStream_t stream = nullptr) {
  using namespace systole::emulator;
  if (!areKernelsRegistered)
    return cudaErrorInvalidDeviceFunction;
  LaunchShape shape{grid, block, 0, sharedBytes};
  const size_t sizes[] = {sizeof(Parameters)..., 0};
  for (const size_t size : sizes)
    shape.parameterBytes += size;
  return enqueueKernel(stream, reinterpret_cast<const void *>(kernel), shape,
                       unpackArguments(kernel, arguments, std::index_sequence_for<Parameters...>()));
}

enum cudaLaunchAttributeID { cudaLaunchAttributeIgnore = 0, cudaLaunchAttributeProgrammaticStreamSerialization = 6 };

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  union {
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute *attrs;
  unsigned numAttrs;
};

/// No kernel starts before the last has ended.
template <class... Parameters>
static cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                                      Parameters... arguments) {
  void *addresses[] = {static_cast<void *>(&arguments)..., nullptr};
  return cudaLaunchKernel(kernel, config->gridDim, config->blockDim, addresses, config->dynamicSmemBytes,
                          config->stream);
}
