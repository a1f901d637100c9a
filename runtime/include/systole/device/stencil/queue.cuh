// Feeds a warp its rows through shared memory, into which they are copied some steps ahead. A deep pass has few warps
// and no registers to spare, so nothing else could hide the time that memory takes. Each lane reads only what it
// has asked for itself, and so needs no barrier.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/device/stencil/reader.cuh>

namespace systole {

template <class T, int N, int MiddleRows, int Ahead> class RowQueue {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  using Slot = Access[MiddleRows][Lane::kAccesses][kLanes];
  static constexpr int kSlots = Ahead + 1;

public:
  /// As for a RowReader. `memory` has room for kSlots rows of each warp. Each step must end with receiveRows.
  __device__ __forceinline__ RowQueue(unsigned char *memory, int warp, const T *first, Index stride, int steps,
                                      Span span, Index middleStride)
      : slots_(reinterpret_cast<Slot *>(memory) + warp * kSlots), row_(first + laneIndex() * N), stride_(stride),
        middleStride_(middleStride), span_(span), left_(steps),
        isAligned_(Lane::isAligned(first, stride, middleStride)),
        isInside_(
            liesWithin(span, first, first + kLanes * N, stride * (steps - 1), middleStride * (MiddleRows - 1), 0)) {
#pragma unroll 1
    for (int i = 0; i < Ahead; ++i)
      request();
  }

  __device__ __forceinline__ Slices<T, N, MiddleRows> next() {
    request();
    Slices<T, N, MiddleRows> rows;
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        rows.slices[middle].mine.accesses[i] = slots_[oldest_][middle][i][laneIndex()];
    return rows;
  }

private:
  __device__ __forceinline__ void copyCell(Slot &slot, int middle, int c) const {
    startCopy(&slot[middle][c / Lane::kWordsPerAccess][laneIndex()].words[c % Lane::kWordsPerAccess],
              row_ + middle * middleStride_ + c);
  }

  /// Refills the slot that was read in the step before.
  __device__ __forceinline__ void request() {
    Slot &slot = slots_[oldest_];
    // A tile that sticks out of the array does so in few of its rows.
    const bool isInside = isInside_ || liesWithin(span_, row_, row_ + N, 0, middleStride_ * (MiddleRows - 1), 0);
    if (left_ > 0 && isAligned_ && isInside) {
#pragma unroll
      for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
        for (int i = 0; i < Lane::kAccesses; ++i)
          startCopy(&slot[middle][i][laneIndex()], reinterpret_cast<const Access *>(row_ + middle * middleStride_) + i);
    } else if (left_ > 0 && isInside) {
#pragma unroll
      for (int i = 0; i < MiddleRows * N; ++i)
        copyCell(slot, i / N, i % N);
    } else if (left_ > 0) {
#pragma unroll 1
      for (int i = 0; i < MiddleRows * N; ++i)
        if (const T *from = row_ + i / N * middleStride_ + i % N; liesWithin(span_, from, from + 1, 0, 0, 0))
          copyCell(slot, i / N, i % N);
    }
    oldest_ = nextSlot<kSlots>(oldest_);
    row_ += stride_;
    --left_;
  }

  Slot *slots_;
  const T *row_;
  Index stride_, middleStride_;
  Span span_;
  int left_;
  unsigned oldest_ = 0;
  bool isAligned_, isInside_;
};

} // namespace systole
