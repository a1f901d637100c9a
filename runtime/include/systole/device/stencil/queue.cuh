// Feeds a warp its rows through shared memory, into which they are copied some rows ahead. A deep pass has few warps
// and no registers to spare, so nothing else could hide the time that memory takes. Neighbouring lanes copy
// neighbouring pieces, whoever's cells they are, so that each instruction fetches whole sectors.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/device/stencil/reader.cuh>

namespace systole {

template <class T, int N, int MiddleRows, int Ahead> class RowQueue {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  static constexpr int kSlots = Ahead + 1, kInRow = kLanes * N, kInSlot = MiddleRows * kInRow;
  static constexpr int kPerAccess = N / Lane::kAccesses;

public:
  /// As for a RowReader, but only the first `columns` are sure to be loaded. `memory` has room for kSlots rows of each
  /// warp. Each row of the march must end with receiveRows.
  __device__ __forceinline__ RowQueue(unsigned char *memory, int warp, int columns, const T *first, Index stride,
                                      int rows, Span span, Index middleStride = 0)
      : stride_(stride), middleStride_(middleStride), span_(span),
        isAligned_(Lane::isAligned(first, stride, middleStride)) {
    T *const slots = reinterpret_cast<T *>(memory) + warp * kSlots * kInSlot;
    const int piece = isAligned_ ? kPerAccess : 1, mine = laneIndex() * piece;
    row_ = first + mine;
    to_ = slots + mine;
    from_ = slots + laneIndex() * N;
    left_ = mine < columns ? rows : 0;
    // A tile that sticks out of the array does so in its first rows or its last.
    const auto isInside = [&](int row) {
      const T *begin = row_ + row * stride;
      return liesWithin(span, begin, begin + kInRow - (kLanes - 1) * piece, 0, middleStride * (MiddleRows - 1), 0);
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
    __syncwarp(); // Other lanes have copied this row, and have read the slot that is refilled.
    request();
    Slices<T, N, MiddleRows> rows;
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle)
      rows.slices[middle].mine.loadAligned(from_ + middle * kInRow);
    return rows;
  }

private:
  template <class Piece, int Elements> __device__ __forceinline__ void copyPieces() const {
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle)
#pragma unroll
      for (int at = 0; at < kInRow; at += kLanes * Elements)
        startCopy(reinterpret_cast<Piece *>(to_ + middle * kInRow + at),
                  reinterpret_cast<const Piece *>(row_ + middle * middleStride_ + at));
  }

  __device__ __forceinline__ void copyWhatExists() const {
#pragma unroll 1
    for (int i = 0; i < MiddleRows * N; ++i) {
      const int middle = i / N, c = i % N;
      const int at = isAligned_ ? c / kPerAccess * kLanes * kPerAccess + c % kPerAccess : c * kLanes;
      if (const T *from = row_ + middle * middleStride_ + at; liesWithin(span_, from, from + 1, 0, 0, 0))
        startCopy(to_ + middle * kInRow + at, from);
    }
  }

  /// Refills the slot that was read for the row before.
  __device__ __forceinline__ void request() {
    const bool isInside = static_cast<unsigned>(left_ - tail_) < inside_;
    if (isInside && isAligned_)
      copyPieces<Access, kPerAccess>();
    else if (isInside)
      copyPieces<T, 1>();
    else if (left_ > 0)
      copyWhatExists();
    // Moved on, and not worked out from the start: ptxas would work that out again each time, to save a register.
    oldest_ = nextSlot<kSlots>(oldest_);
    const int ahead = oldest_ == 0 ? (1 - kSlots) * kInSlot : kInSlot;
    to_ += ahead;
    from_ += ahead;
    row_ += stride_;
    --left_;
  }

  T *to_; // in the oldest slot: the lane's first piece, and its own cells
  const T *from_, *row_;
  Index stride_, middleStride_;
  Span span_;
  bool isAligned_;
  int left_, tail_;
  unsigned inside_, oldest_ = 0; // The first is how many rows lie in the span, before the last `tail_`.
};

} // namespace systole
