// A block's shared memory.
#pragma once

#include <systole/call.h>

namespace systole {

/// Every __shared__ variable is first used through this, by which the emulator holds a kernel to a GPU's limits.
template <class T> __device__ __forceinline__ T &counted(T &variable) {
#ifdef SYSTOLE_EMULATOR
  emulator::countSharedVariable(&variable, sizeof variable);
#endif
  return variable;
}

/// What a block has on any GPU without asking, and what its tables may take.
constexpr Index kSureBytes = 48 << 10, kTableBytes = 16 << 10;

/// What a launch may ask for on this GPU.
inline Index maxSharedBytes() {
  int device = 0, bytes = kSureBytes + kTableBytes;
  cudaGetDevice(&device); // A failure is reported by the launch.
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  return bytes - kTableBytes;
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
