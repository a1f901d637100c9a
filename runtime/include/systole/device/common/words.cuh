// Any small value as 32-bit words, the form in which it passes between lanes, warps and blocks.
#pragma once

#include <systole/device/common/shared.cuh>
#include <systole/device/common/tiling.cuh>

#include <string.h>

namespace systole {

template <class T> struct Words {
  static constexpr int kCount = (sizeof(T) + 3) / 4;
  uint32_t words[kCount];

  __device__ __forceinline__ static Words of(const T &value) {
    Words all = {};
    memcpy(all.words, &value, sizeof(T));
    return all;
  }
  __device__ __forceinline__ T value() const {
    T value;
    memcpy(static_cast<void *>(&value), words, sizeof(T));
    return value;
  }
};

template <class T> __device__ __forceinline__ T fromLane(const T &value, int lane) {
  Words<T> all = Words<T>::of(value);
#pragma unroll
  for (uint32_t &word : all.words)
    word = __shfl_sync(kAllLanes, word, lane);
  return all.value();
}

/// Kogge-Stone: gives each lane the combination of its value with those of the lanes before.
template <class T> __device__ __forceinline__ T scanLanes(T value) {
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    const T before = fromLane(value, laneIndex() - distance);
    if (laneIndex() >= distance)
      value = combine(before, value);
  }
  return value;
}

template <class T> __device__ __forceinline__ T combineLanes(const T &value) {
  return fromLane(scanLanes(value), kLanes - 1);
}

/// Orders what a block has read and written before it against what it does after, for every other block.
__device__ __forceinline__ void fence() {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}

/// A value that one block leaves for another in zeroed memory. Each word travels with a stamp, so no fence is needed.
template <class T> class Flagged {
public:
  __device__ __forceinline__ void publish(const T &value, uint32_t stamp = 1) {
    const Words<T> all = Words<T>::of(value);
#pragma unroll
    for (int i = 0; i < Words<T>::kCount; ++i)
      slots_[i] = uint64_t{stamp} << 32 | all.words[i];
  }

  /// Its stamp, or zero until all of one value has come.
  __device__ __forceinline__ uint32_t peek(T &value) const {
    Words<T> all;
    uint32_t stamp = 0;
#pragma unroll
    for (int i = 0; i < Words<T>::kCount; ++i) {
      const uint64_t slot = slots_[i];
      all.words[i] = static_cast<uint32_t>(slot);
      stamp = i == 0 || stamp == slot >> 32 ? static_cast<uint32_t>(slot >> 32) : 0;
    }
    value = all.value();
    return stamp;
  }

  /// Every lane of a warp calls it, and those with a `source` get its value. They wait together: lanes that spun on
  /// their own have been seen to miss the barrier that follows. The sender must have an earlier ticket, and so be
  /// running.
  __device__ __forceinline__ static void wait(const Flagged *source, T &value, uint32_t stamp = 1) {
    for (bool hasCome = !source; !__all_sync(kAllLanes, hasCome);)
      hasCome = hasCome || source->peek(value) == stamp;
  }

private:
  volatile uint64_t slots_[Words<T>::kCount];
};

/// Zeroed device memory: a counter that gives out tickets, and then the Flagged values that blocks exchange.
class InterBlockBuffer {
public:
  InterBlockBuffer(Call &call, Index exchangeBytes)
      : memory_(call, exchangeBytes > 0 ? kExchangeAt + exchangeBytes : 0, true), isOpen_(exchangeBytes > 0) {}

  /// Null if nothing is exchanged, and so no order among the blocks.
  unsigned *tickets() const { return isOpen_ ? memory_.device<unsigned>() : nullptr; }
  void *exchange() const { return offset(tickets(), kExchangeAt); }

private:
  static constexpr Index kExchangeAt = 256;
  Workspace memory_;
  bool isOpen_;
};

} // namespace systole
