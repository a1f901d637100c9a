// A lane's N consecutive elements, held so that they move in the widest accesses. Narrow elements
// stay packed in 32-bit words until they are used.
#pragma once

#include <systole/device/common/cells.cuh>

#include <string.h>
#include <type_traits>

namespace systole {

/// By its distance, since the addresses around an unused array, which is null, wrap.
template <class T> __device__ __forceinline__ bool isWithin(Span span, const T *element) {
  const Index starts = max(span.end - span.begin - static_cast<Index>(sizeof(T) - 1), 0);
  return reinterpret_cast<uintptr_t>(element) - reinterpret_cast<uintptr_t>(span.begin) <
         static_cast<uintptr_t>(starts);
}

/// The type in which an element is computed on and shuffled.
template <class T>
using Register = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) < 4, int, T>;

template <class T, int N> struct Chunk {
  static constexpr int kBytes = N * sizeof(T);
  static constexpr int kAccessBytes = min(kBytes & -kBytes, 16);
  static constexpr int kAccesses = kBytes / kAccessBytes;
  static constexpr bool kPacked = sizeof(T) < 4 && kAccessBytes >= 4;

  using Word = std::conditional_t<kPacked, uint32_t, T>;
  using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
  static constexpr int kPerWord = kPacked ? 4 / sizeof(T) : 1, kWords = N / kPerWord,
                       kWordsPerAccess = kWords / kAccesses;

  struct alignas(kAccessBytes) Access {
    Word words[kWordsPerAccess];
  };
  Access accesses[kAccesses];

  SYSTOLE_INLINE static bool isAligned(const T *first, Index stride, Index middleStride) {
    return (reinterpret_cast<uintptr_t>(first) | static_cast<uintptr_t>(stride | middleStride) * sizeof(T)) %
               kAccessBytes ==
           0;
  }

  __device__ __forceinline__ Word &word(int i) { return accesses[i / kWordsPerAccess].words[i % kWordsPerAccess]; }
  __device__ __forceinline__ Word word(int i) const { return accesses[i / kWordsPerAccess].words[i % kWordsPerAccess]; }

  __device__ __forceinline__ static Register<T> unpack(Word word, int i) {
    if constexpr (kPacked) {
      const auto bits = static_cast<Bits>(word >> (i % kPerWord * 8 * sizeof(T)));
      T element;
      memcpy(static_cast<void *>(&element), &bits, sizeof element);
      return element;
    } else {
      return word;
    }
  }
  __device__ __forceinline__ Register<T> get(int i) const { return unpack(word(i / kPerWord), i); }

  /// In rising order of `i`.
  __device__ __forceinline__ void set(int i, T element) {
    if constexpr (kPacked) {
      Bits bits;
      memcpy(&bits, &element, sizeof element);
      word(i / kPerWord) = (i % kPerWord ? word(i / kPerWord) : 0) | uint32_t{bits} << (i % kPerWord * 8 * sizeof(T));
    } else {
      word(i) = element;
    }
  }

  __device__ __forceinline__ void loadAligned(const T *from) {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i)
      accesses[i] = reinterpret_cast<const Access *>(from)[i];
  }

  /// May read the rest of the 32-bit words at either end.
  __device__ __forceinline__ void loadUnaligned(const T *from) {
    if constexpr (kPacked) {
      const auto address = reinterpret_cast<uintptr_t>(from);
      const auto *words = reinterpret_cast<const uint32_t *>(reinterpret_cast<const char *>(from) - address % 4);
#pragma unroll
      for (int i = 0; i < kWords; ++i)
        word(i) = __funnelshift_r(words[i], words[i + 1], static_cast<unsigned>(address % 4 * 8));
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        word(i) = from[i];
    }
  }

  /// Elements outside the span are zero.
  __device__ __forceinline__ void loadWithin(const T *from, Span span) {
    const Index first = reinterpret_cast<const T *>(span.begin) - from,
                end = reinterpret_cast<const T *>(span.end) - from;
    const int least = static_cast<int>(min(max(first, 0), N)), most = static_cast<int>(min(max(end, 0), N));
#pragma unroll
    for (int i = 0; i < N; ++i)
      set(i, i >= least && i < most ? from[i] : T());
  }
};

} // namespace systole
