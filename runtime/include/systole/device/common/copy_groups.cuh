// Asking memory ahead of time, by groups of asynchronous copies into shared memory. Before sm_80 a copy ends at once.
#pragma once

#include <cuda_runtime.h>

namespace systole {

/// Asks the L2 cache for an address, which need not be valid.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Nothing smaller than 4 bytes is copied asynchronously.
template <class Piece> __device__ __forceinline__ void startCopy(Piece *to, const Piece *from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Piece) >= 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
                 "l"(from), "n"(sizeof(Piece))
                 : "memory");
  else
#elif defined(SYSTOLE_EMULATOR)
  if constexpr (sizeof(Piece) >= 4) {
    *to = *from; // here, where a sanitizer sees both ends
    emulator::holdAsyncCopy(to, sizeof(Piece));
  } else
#endif
    *to = *from;
}

/// Makes a group of this thread's copies since the last one. An empty group counts too.
__device__ __forceinline__ void commitCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#elif defined(SYSTOLE_EMULATOR)
  emulator::commitAsyncCopies();
#endif
}

/// Waits for all of this thread's groups but the newest `Pending`.
template <int Pending> __device__ __forceinline__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#elif defined(SYSTOLE_EMULATOR)
  emulator::awaitAsyncCopies(Pending);
#endif
}

/// Ends a step of a march that copies rows `Ahead` steps before their use, once the next step's have come.
template <int Ahead> __device__ __forceinline__ void receiveRows() { commitCopies(), awaitCopies<Ahead - 1>(); }

template <unsigned Slots> __device__ __forceinline__ unsigned nextSlot(unsigned slot) {
  return (Slots & (Slots - 1)) == 0 ? (slot + 1) % Slots : slot + 1 == Slots ? 0 : slot + 1;
}

} // namespace systole
