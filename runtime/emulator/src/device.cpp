// Questions about the one emulated device.
#include "device_limits.h"
#include "driver.h"
#include "errors.h"
#include "shared_memory.h"

#include <algorithm>

using namespace systole::emulator;

cudaError_t cudaGetDeviceCount(int *count) {
  *count = 1;
  return admit();
}

cudaError_t cudaGetDevice(int *device) {
  *device = 0;
  return admitWithoutContext();
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? admit() : fail(cudaErrorInvalidDevice); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  *properties = cudaDeviceProp{"Systole emulator"};
  return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  if (device != 0)
    return fail(cudaErrorInvalidDevice);
  const auto answer = [value](int result) {
    *value = result;
    return cudaSuccess;
  };
  switch (attribute) {
  case cudaDevAttrMaxThreadsPerBlock:
    return answer(kMaxThreadsPerBlock);
  case cudaDevAttrWarpSize:
    return answer(warpSize);
  case cudaDevAttrMaxPitch:
    return answer(kMaxPitch);
  case cudaDevAttrMultiProcessorCount:
    return answer(kMultiprocessors);
  case cudaDevAttrMaxThreadsPerMultiProcessor:
    return answer(kMaxThreadsPerMultiprocessor);
  case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    return answer(static_cast<int>(mostSharedBytes()));
  }
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int blockThreads, size_t) {
  if (blockThreads <= 0)
    return fail(cudaErrorInvalidValue);
  *blocks = std::min(kMaxThreadsPerMultiprocessor / blockThreads, kMaxBlocksPerMultiprocessor);
  return cudaSuccess;
}
