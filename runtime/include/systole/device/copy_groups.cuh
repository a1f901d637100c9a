// Groups of asynchronous copies into shared memory. Before sm_80 a copy ends at once, so these do nothing.
#pragma once

#include <cuda_runtime.h>

namespace systole {

/// Makes a group of this thread's copies since the last one. An empty group counts too.
__device__ __forceinline__ void commitCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of this thread's groups but the newest `Pending`.
template <int Pending> __device__ __forceinline__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

} // namespace systole
