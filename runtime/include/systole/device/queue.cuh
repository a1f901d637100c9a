// Feeds a warp its rows through shared memory, into which they are copied some steps ahead. A deep pass has few warps
// and no registers to spare, so nothing else could hide the time that memory takes. Each lane reads only what it
// has asked for itself, and so needs no barrier.
#pragma once

#include <systole/device/copy_groups.cuh>
#include <systole/device/reader.cuh>

namespace systole {

template <class T, int N, int MiddleRows, int Depth> class RowQueue {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  using Slot = Access[MiddleRows][Lane::kAccesses][kLanes];
  static_assert(sizeof(T) >= 4, "nothing smaller is copied asynchronously");

public:
  /// As for a RowReader. `memory` has room for Depth rows of each warp.
  __device__ __forceinline__ RowQueue(unsigned char *memory, const T *first, Index stride, int steps, Span span,
                                      Index middleStride)
      : slots_(reinterpret_cast<Slot *>(memory) + threadIdx.x / kLanes * Depth), row_(first + laneIndex() * N),
        stride_(stride), middleStride_(middleStride), span_(span), left_(steps),
        isAligned_(Lane::isAligned(first, stride, middleStride)),
        isInside_(
            liesWithin(span, first, first + kLanes * N, stride * (steps - 1), middleStride * (MiddleRows - 1), 0)) {
#pragma unroll 1
    for (int i = 0; i + 1 < Depth; ++i)
      request();
  }

  __device__ __forceinline__ Slices<T, N, MiddleRows> next() {
    request();
    awaitCopies<Depth - 1>();
    Slices<T, N, MiddleRows> rows;
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        rows.slices[middle].mine.accesses[i] = slots_[oldest_][middle][i][laneIndex()];
    return rows;
  }

private:
  template <class Piece> __device__ __forceinline__ static void copy(Piece *to, const Piece *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
                 "l"(from), "n"(sizeof(Piece))
                 : "memory");
#else
    *to = *from;
#endif
  }

  /// Refills the slot that was read in the step before.
  __device__ __forceinline__ void request() {
    Slot &slot = slots_[oldest_];
    if (left_ > 0 && isAligned_ && isInside_) {
#pragma unroll
      for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
        for (int i = 0; i < Lane::kAccesses; ++i)
          copy(&slot[middle][i][laneIndex()], reinterpret_cast<const Access *>(row_ + middle * middleStride_) + i);
    } else if (left_ > 0) {
#pragma unroll 1
      for (int middle = 0; middle < MiddleRows; ++middle) {
        const T *from = row_ + middle * middleStride_;
#pragma unroll
        for (int c = 0; c < N; ++c)
          if (isInside_ || liesWithin(span_, from + c, from + c + 1, 0, 0, 0))
            copy(&slot[middle][c / Lane::kWordsPerAccess][laneIndex()].words[c % Lane::kWordsPerAccess], from + c);
      }
    }
    commitCopies();
    oldest_ = (oldest_ + 1) % Depth;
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
