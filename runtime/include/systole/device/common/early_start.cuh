// Kernels whose Block starts early, while the last one in the stream is ending. Before sm_90 none does.
#pragma once

#include <systole/launch.h>

namespace systole {

/// Once each block has got here, such a kernel may take the room that this one leaves.
__device__ __forceinline__ void letNextKernelStart() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Nothing that the last kernel stores may be touched until this returns.
__device__ __forceinline__ void awaitLastKernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

/// For a kernel that needs nothing of the last. Later work waits only for this one, which so must not end first.
__device__ __forceinline__ void outlastLastKernel() {
#if __CUDA_ARCH__ >= 900
  if (blockIdx.x + 1 == gridDim.x && blockIdx.y + 1 == gridDim.y)
    cudaGridDependencySynchronize();
#endif
}

} // namespace systole
