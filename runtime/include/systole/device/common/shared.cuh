// A block's shared memory.
#pragma once

#include <cuda_runtime.h>

namespace systole {

/// Every __shared__ variable is first used through this, by which the emulator holds a kernel to a GPU's limits.
template <class T> __device__ __forceinline__ T &counted(T &variable) {
#ifdef SYSTOLE_EMULATOR
  emulator::countSharedVariable(&variable, sizeof variable);
#endif
  return variable;
}

/// The memory that the launch asked for.
__device__ __forceinline__ unsigned char *sharedMemory() {
#ifdef SYSTOLE_EMULATOR
  return emulator::dynamicSharedMemory;
#else
  extern __shared__ __align__(16) unsigned char bytes[];
  return bytes;
#endif
}

} // namespace systole
