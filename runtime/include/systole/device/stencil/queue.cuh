// Feeds a warp its rows through shared memory, into which they are copied some rows ahead. A deep pass has few warps
// and no registers to spare, so nothing else could hide the time that memory takes. A lane copies its own cells, but
// for rows that are not aligned: neighbouring lanes then take neighbouring elements, or each would fetch a sector for
// one.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/device/stencil/reader.cuh>

namespace systole {

template <class T, int N, int MiddleRows, int Ahead> class RowQueue {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  static constexpr int kSlots = Ahead + 1, kInSlot = MiddleRows * Lane::kAccesses * kLanes;
  static constexpr bool kSharesOut = Lane::kAccesses > 1 && kLanes % N == 0;

public:
  /// As for a RowReader, but only lanes that start within `columns` load. `memory` has room for kSlots rows of each
  /// warp. Each row of the march must end with receiveRows.
  __device__ __forceinline__ RowQueue(unsigned char *memory, int warp, int columns, const T *first, Index stride,
                                      int rows, Span span, Index middleStride = 0)
      : slot_(reinterpret_cast<Access *>(memory) + warp * kSlots * kInSlot + laneIndex()),
        row_(first + laneIndex() * N), stride_(stride), middleStride_(middleStride), span_(span),
        isAligned_(Lane::isAligned(first, stride, middleStride)) {
    const bool sharesOut = kSharesOut && !isAligned_;
    left_ = laneIndex() * N < columns || sharesOut ? rows : 0;
    const T *begin = sharesOut ? first : row_;
    const int cells = sharesOut ? kLanes * N : N;
    // A tile that sticks out of the array does so in its first rows or its last.
    const auto isInside = [&](int row) {
      return liesWithin(span, begin + row * stride, begin + row * stride + cells, 0, middleStride * (MiddleRows - 1),
                        0);
    };
    int head = 0, end = left_;
    while (head < end && !isInside(head))
      ++head;
    while (head < end && !isInside(end - 1))
      --end;
    tail_ = left_ - end + 1;
    inside_ = static_cast<unsigned>(end - head);
#pragma unroll 1
    for (int i = 0; i < Ahead; ++i)
      request();
  }

  __device__ __forceinline__ Slices<T, N, MiddleRows> next() {
    if (kSharesOut)
      __syncwarp(); // Other lanes may have copied this row, or be reading the slot that is refilled.
    request();
    Slices<T, N, MiddleRows> rows;
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        rows.slices[middle].mine.accesses[i] = placeOf(middle, i);
    return rows;
  }

private:
  __device__ __forceinline__ Access &placeOf(int middle, int access) const {
    return slot_[(middle * Lane::kAccesses + access) * kLanes];
  }
  __device__ __forceinline__ void copyCell(int middle, int c) const {
    startCopy(&placeOf(middle, c / Lane::kWordsPerAccess).words[c % Lane::kWordsPerAccess],
              row_ + middle * middleStride_ + c);
  }

  /// Refills the slot that was read for the row before.
  __device__ __forceinline__ void request() {
    const bool isInside = static_cast<unsigned>(left_ - tail_) < inside_;
    if (isInside && isAligned_) {
#pragma unroll
      for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
        for (int i = 0; i < Lane::kAccesses; ++i)
          startCopy(&placeOf(middle, i), reinterpret_cast<const Access *>(row_ + middle * middleStride_) + i);
    } else if (isInside && kSharesOut) {
      constexpr int kWords = Lane::kWordsPerAccess;
      const int lane = laneIndex(), c = lane % N;
#pragma unroll
      for (int i = 0; i < MiddleRows * N; ++i)
        startCopy(&(&placeOf(i / N, c / kWords))[i % N * (kLanes / N) + lane / N - lane].words[c % kWords],
                  row_ + i / N * middleStride_ + (i % N * kLanes - lane * (N - 1)));
    } else if (isInside) {
#pragma unroll
      for (int i = 0; i < MiddleRows * N; ++i)
        copyCell(i / N, i % N);
    } else if (left_ > 0) {
#pragma unroll 1
      for (int i = 0; i < MiddleRows * N; ++i)
        if (const T *from = row_ + i / N * middleStride_ + i % N; liesWithin(span_, from, from + 1, 0, 0, 0))
          copyCell(i / N, i % N);
    }
    // Moved on, and not worked out from the start: ptxas would work that out again each time, to save a register.
    oldest_ = nextSlot<kSlots>(oldest_);
    slot_ += oldest_ == 0 ? (1 - kSlots) * kInSlot : kInSlot;
    row_ += stride_;
    --left_;
  }

  Access *slot_;
  const T *row_;
  Index stride_, middleStride_;
  Span span_;
  bool isAligned_;
  int left_, tail_;
  unsigned inside_, oldest_ = 0; // The first is how many rows lie in the span, before the last `tail_`.
};

} // namespace systole
