// A thread's place in the grid, and the operations at which it waits for others.
//
// Each takes its caller's file and line as default arguments. Return addresses would not tell call sites apart:
// optimisers both duplicate and merge calls.
#pragma once

#include "vector_types.h"

#include <stdint.h>

// Unlike thread_local, __thread promises that there is no initialiser to call before each use.
extern __thread uint3 threadIdx, blockIdx;
extern __thread dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace systole::emulator {

/// Waits for the lanes in `mask`, and returns the bits that lane `source` gave.
uint64_t shuffleBits(unsigned mask, uint64_t bits, unsigned source, const char *operation, const char *file, int line);

/// Waits for the lanes in `mask`, and returns those whose predicate holds.
unsigned ballot(unsigned mask, bool predicate, const char *operation, const char *file, int line);

void waitForBlock(const char *file, int line);

extern __thread unsigned currentLane;

template <class T>
T shuffle(unsigned mask, T value, unsigned source, const char *operation, const char *file, int line) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle moves at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = shuffleBits(mask, bits, source, operation, file, line);
  __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof(T));
  return value;
}

} // namespace systole::emulator

#define SYSTOLE_CALL_SITE const char *file = __builtin_FILE(), int line = __builtin_LINE()

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize, SYSTOLE_CALL_SITE) {
  using namespace systole::emulator;
  return shuffle(mask, value, (currentLane & -width) | (source & (width - 1)), "__shfl_sync", file, line);
}

// The hardware looks only at the low five bits of a distance.
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize, SYSTOLE_CALL_SITE) {
  using namespace systole::emulator;
  delta %= warpSize;
  return shuffle(mask, value, (currentLane & (width - 1)) >= delta ? currentLane - delta : currentLane,
                 "__shfl_up_sync", file, line);
}

template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize, SYSTOLE_CALL_SITE) {
  using namespace systole::emulator;
  const unsigned source = currentLane + delta % warpSize;
  return shuffle(mask, value, source <= (currentLane | (width - 1)) ? source : currentLane, "__shfl_down_sync", file,
                 line);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize, SYSTOLE_CALL_SITE) {
  using namespace systole::emulator;
  const unsigned source = (currentLane ^ flip) % warpSize;
  return shuffle(mask, value, source <= (currentLane | (width - 1)) ? source : currentLane, "__shfl_xor_sync", file,
                 line);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, SYSTOLE_CALL_SITE) {
  return systole::emulator::ballot(mask, predicate != 0, "__ballot_sync", file, line);
}

inline int __any_sync(unsigned mask, int predicate, SYSTOLE_CALL_SITE) {
  return systole::emulator::ballot(mask, predicate != 0, "__any_sync", file, line) != 0;
}

inline int __all_sync(unsigned mask, int predicate, SYSTOLE_CALL_SITE) {
  return systole::emulator::ballot(mask, predicate == 0, "__all_sync", file, line) == 0;
}

inline void __syncwarp(unsigned mask = ~0U, SYSTOLE_CALL_SITE) {
  systole::emulator::ballot(mask, false, "__syncwarp", file, line);
}

inline void __syncthreads(SYSTOLE_CALL_SITE) { systole::emulator::waitForBlock(file, line); }
// NOLINTEND(bugprone-reserved-identifier)

#undef SYSTOLE_CALL_SITE
