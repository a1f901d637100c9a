// Two cells in one register, 16 bits each. Of a lane's N elements, word i holds i in its low half and i + N / 2 in its
// high half, so the words beside it hold both cells' neighbours. A condition is the top bit of each half.
#pragma once

#include <systole/device/common/chunk.cuh>

namespace systole::pair {

__device__ __forceinline__ constexpr uint32_t both(int value) { return static_cast<uint32_t>(value) * 0x10001U; }
__device__ __forceinline__ uint32_t low(uint32_t word) { return word & 0xffffU; }
__device__ __forceinline__ uint32_t high(uint32_t word) { return word >> 16; }

/// The low halves of the two.
__device__ __forceinline__ uint32_t join(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x5410); }
/// The high half of the first, and the low half of the second.
__device__ __forceinline__ uint32_t between(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x5432); }

// Each is one instruction from sm_90 on.
__device__ __forceinline__ uint32_t min(uint32_t a, uint32_t b) { return __vminu2(a, b); }
__device__ __forceinline__ uint32_t max(uint32_t a, uint32_t b) { return __vmaxu2(a, b); }

// For values that are less than 2^15 apart.
__device__ __forceinline__ uint32_t isLess(uint32_t a, uint32_t b) { return b - a + both(0x7fff); }
__device__ __forceinline__ uint32_t isAtMost(uint32_t a, uint32_t b) { return b - a + both(0x8000); }
__device__ __forceinline__ uint32_t isEqual(uint32_t a, uint32_t b) { return isAtMost(a, b) & isAtMost(b, a); }

__device__ __forceinline__ uint32_t choose(uint32_t condition, uint32_t a, uint32_t b) {
  const uint32_t mask = (condition >> 15 & both(1)) * 0xffffU;
  return (a & mask) | (b & ~mask);
}

/// Word i of a lane's elements, with their bits as they are in memory.
template <class T, int N> __device__ __forceinline__ uint32_t from(const Chunk<T, N> &chunk, int i) {
  if constexpr (Chunk<T, N>::kPacked && N * sizeof(T) % 8 == 0) {
    constexpr int kPerWord = Chunk<T, N>::kPerWord;
    const int byte = i % kPerWord * sizeof(T);
    const uint32_t halves =
        __byte_perm(chunk.word(i / kPerWord), chunk.word((i + N / 2) / kPerWord), byte < 2 ? 0x5410 : 0x7632);
    return sizeof(T) == 2 ? halves : __byte_perm(halves, 0, byte % 2 == 0 ? 0x4240 : 0x4341);
  } else {
    return join(chunk.get(i), chunk.get(i + N / 2));
  }
}

} // namespace systole::pair

namespace systole {

// What a writer needs of a row, be that N elements or N / 2 pairs.

template <class T, int N, class Element, int Count>
__device__ __forceinline__ T elementOf(const Element (&row)[Count], int i) {
  if constexpr (Count == N)
    return row[i];
  else
    return static_cast<T>(i < Count ? row[i] : row[i - Count] >> 16);
}

template <class T, int N, class Element, int Count>
__device__ __forceinline__ Chunk<T, N> chunkOf(const Element (&row)[Count]) {
  Chunk<T, N> chunk;
  if constexpr (Count < N && N * sizeof(T) % 8 == 0) {
    constexpr int kHalf = Chunk<T, N>::kWords / 2;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const auto half = [&](int j) {
        return sizeof(T) == 2 ? row[j] : __byte_perm(row[2 * j], row[2 * j + 1], 0x6240);
      };
      chunk.word(i) = __byte_perm(half(2 * i), half(2 * i + 1), 0x5410);
      chunk.word(i + kHalf) = __byte_perm(half(2 * i), half(2 * i + 1), 0x7632);
    }
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i)
      chunk.set(i, elementOf<T, N>(row, i));
  }
  return chunk;
}

} // namespace systole
