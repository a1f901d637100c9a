// Stands in for the tensor-core instructions. The layout of fragments is described in systole/product/fragments.cuh.
#pragma once

#include "intrinsics.h"
#include "threads.h"

#include <string.h>
#include <type_traits>

namespace systole::emulator {

/// What every lane of the calling warp gives, by lane. It stays until the next call but one, and since each call waits
/// for all lanes, the slowest has read it by then.
template <class T> const T *gather(const T &mine) {
  constexpr int kMostThreads = 1024;
  static thread_local T given[2][kMostThreads];
  static thread_local unsigned char turns[kMostThreads];
  T *warp = given[turns[threadIdx.x] ^= 1] + (threadIdx.x - currentLane);
  warp[currentLane] = mine;
  __syncwarp();
  return warp;
}

inline void loadMatrices(uint32_t *words, int count, const unsigned char *row, bool transposed) {
  if (reinterpret_cast<uintptr_t>(row) % 16 != 0)
    reportMisalignedLoad(row, 16);
  const unsigned char *const *rows = gather(row);
  const unsigned g = currentLane / 4, t = currentLane % 4;
  for (int matrix = 0; matrix < count; ++matrix, rows += 8)
    for (unsigned e = 0; e < 2; ++e)
      memcpy(reinterpret_cast<unsigned char *>(words + matrix) + 2 * e,
             transposed ? rows[2 * t + e] + 2 * g : rows[g] + 2 * (2 * t + e), 2);
}

/// Adds the terms in order, where a GPU has an order and a rounding of its own.
template <class L, class R, class Sum, class Word>
void multiplyFragments(Sum (&sums)[4], const Word (&left)[4], Word right0, Word right1) {
  using Value = std::conditional_t<std::is_integral_v<Sum>, unsigned, Sum>; // Integer sums wrap around.
  constexpr int kPerWord = sizeof(Word) / sizeof(L);
  struct Fragments {
    Value left[4][kPerWord], right[2][kPerWord];
  } mine;
  const auto unpack = [](Word word, auto element, Value *values) {
    for (int e = 0; e < kPerWord; ++e) {
      memcpy(static_cast<void *>(&element), reinterpret_cast<const char *>(&word) + e * sizeof element, sizeof element);
      values[e] = static_cast<Value>(element);
    }
  };
  for (int i = 0; i < 4; ++i)
    unpack(left[i], L(), mine.left[i]);
  unpack(right0, R(), mine.right[0]), unpack(right1, R(), mine.right[1]);

  const Fragments *lanes = gather(mine);
  const unsigned g = currentLane / 4, t = currentLane % 4;
  for (unsigned i = 0; i < 4; ++i) {
    auto sum = static_cast<Value>(sums[i]);
    for (unsigned word = 0; word < 8; ++word)
      for (int e = 0; e < kPerWord; ++e)
        sum += lanes[4 * g + word % 4].left[word / 4 * 2 + i / 2][e] *
               lanes[4 * (2 * t + i % 2) + word % 4].right[word / 4][e];
    sums[i] = static_cast<Sum>(sum);
  }
}

} // namespace systole::emulator
