// The fixed border of a volume: cells around the box that all stages sweep, which nothing writes. A stage gets them
// from its array, and so each time step from its own buffer.
//
// A rim would serve too, but on the two faces across the lanes it must fetch every cell from a row of its own, and
// takes half as long as the whole march. Here a tile at a side copies those cells into shared memory, some rows ahead.
// Other tiles skip all of it by one branch.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/copy_groups.cuh>
#include <systole/device/stencil/overlapping.cuh>

namespace systole {

/// One of the arrays that take turns.
template <class T> struct Turn {
  const T *array;
  Span span;

  __device__ __forceinline__ bool has(Index element) const { return isWithin(span, array + element); }
};

/// No tap reaches further than LaneReach cells, which divides N, or than MarchReach and MiddleReach rows.
template <int N, int MiddleRows, int Warps, int LaneReach, int MarchReach, int MiddleReach, int Ahead>
struct BorderShape {
  static constexpr int kCells = N, kMiddleRows = MiddleRows, kThreads = Warps * kLanes, kBlockRows = Warps * MiddleRows;
  static constexpr int kLaneReach = LaneReach, kMarchReach = MarchReach, kMiddleReach = MiddleReach, kAhead = Ahead;
  // A block's border in one row of the march: the whole middle rows before and after, then the ends of the others.
  static constexpr int kInRows = 2 * MiddleReach * kLanes * N, kInEnds = kBlockRows * 2 * LaneReach;
  static constexpr int kInAll = (kInRows + kInEnds) / 16 * 16 + 16; // Whole rows are read as vectors.
};

/// The march starts with `firstRow` of the first time step, and each later step is `lag` rows behind.
struct BorderRows {
  int firstRow, lag;
  Index stride, middleStride;
};

/// Each thread copies a few cells for all, so each row of the march must end with receiveRows and a barrier. The box is
/// at least as large as a lane's cells and middle rows, so that no lane meets the border on both sides.
template <class T, class Shape, int Steps, int Turns> class Border {
  static constexpr int N = Shape::kCells, kReach = Shape::kLaneReach, kMiddleReach = Shape::kMiddleReach;
  static constexpr int kParts = (Shape::kInAll + Shape::kThreads - 1) / Shape::kThreads;
  static constexpr int kSlots = Shape::kAhead + 1, kInSlot = Steps * Shape::kInAll;

public:
  /// `memory` has room for kSlots slots.
  __device__ __forceinline__ Border(unsigned char *memory, const OverlappedTile<3> &tile, const Turn<T> (&turns)[Turns],
                                    BorderRows rows)
      : tile_(tile), rows_(rows), slot_(reinterpret_cast<T *>(memory)) {
#pragma unroll
    for (int turn = 0; turn < Turns; ++turn)
      turns_[turn] = turns[turn];
    const int before = tile.warp * Shape::kMiddleRows;
    const Range columns = {tile.interiorFirst[0], tile.interiorEnd[0]};
    const Range middles = {tile.interiorFirst[2] + before, tile.interiorEnd[2] + before};
    findUses(columns, middles, before);
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      int column = 0, middle = 0;
      copies_[part] =
          findCell(part * Shape::kThreads + static_cast<int>(threadIdx.x), columns, middles, column, middle);
      elements_[part] = elementAt(column, rows.firstRow, middle - before);
    }
#pragma unroll 1
    for (int i = 0; i < Shape::kAhead; ++i)
      next();
  }

  /// Starts a row of the march: refills the slot that was read for the row before.
  __device__ __forceinline__ void next() {
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      if (!copies_[part])
        continue;
#pragma unroll
      for (int step = 0; step < Steps; ++step)
        if (const Index element = elements_[part] - step * rows_.lag * rows_.stride; turns_[step % Turns].has(element))
          startCopy(slot_ + step * Shape::kInAll + part * Shape::kThreads + threadIdx.x,
                    turns_[step % Turns].array + element);
      elements_[part] += rows_.stride;
    }
    oldest_ = nextSlot<kSlots>(oldest_);
    slot_ += oldest_ == 0 ? (1 - kSlots) * kInSlot : kInSlot;
  }

  /// Gives the border's cells in this row their values. The lane's own cells follow Left others in each of `cells`.
  template <int Left, class Row> __device__ __forceinline__ void restore(Row *cells, int step, int row) const {
    if (step >= Steps)
      return;
    if (row < tile_.interiorFirst[1] || row >= tile_.interiorEnd[1])
      restorePlane<Left>(cells, turns_[step % Turns], row);
    else if (uses_ != 0)
      restoreSides<Left>(cells, slot_ + step * Shape::kInAll);
  }

private:
  /// The box along an axis, counted from the block's first cell.
  struct Range {
    int first, end;

    __device__ __forceinline__ bool holds(int at, int slack = 0) const {
      return at >= first - slack && at < end + slack;
    }
    // The border cells on both sides are numbered from 0 to 2 * reach.
    __device__ __forceinline__ int placeOf(int number, int reach) const {
      return number - reach + (number < reach ? first : end);
    }
    __device__ __forceinline__ int numberOf(int at, int reach) const { return at + reach - (at < first ? first : end); }
  };

  __device__ __forceinline__ Index elementAt(int column, int row, int middle) const {
    return tile_.at[0] + column + (tile_.at[1] + row) * rows_.stride + (tile_.at[2] + middle) * rows_.middleStride;
  }

  /// A tile meets few of these, so it waits for them.
  template <int Left, class Row>
  __device__ __forceinline__ void restorePlane(Row *cells, const Turn<T> &turn, int row) const {
    if (!Range{tile_.interiorFirst[1], tile_.interiorEnd[1]}.holds(row, Shape::kMarchReach))
      return;
#pragma unroll
    for (int middle = 0; middle < Shape::kMiddleRows; ++middle) {
      const T *from = turn.array + elementAt(laneIndex() * N, row, middle);
      Chunk<T, N> lane;
      lane.loadWithin(from, turn.span);
#pragma unroll
      for (int c = 0; c < N; ++c)
        cells[middle][Left + c] = lane.get(c);
    }
  }

  template <int Left, class Row> __device__ __forceinline__ void restoreSides(Row *cells, const T *border) const {
    const unsigned uses = opaque(uses_);
#pragma unroll
    for (int middle = 0; middle < Shape::kMiddleRows; ++middle) {
#pragma unroll
      for (int c = 0; c < (kReach > 0 ? N : 0); ++c)
        if ((uses >> c & 1) != 0)
          cells[middle][Left + c] = border[myEnd_ + middle * 2 * kReach + c % max(kReach, 1)];
      if (kMiddleReach > 0 && (uses >> (N + middle) & 1) != 0) {
        Chunk<T, N> lane;
        lane.loadAligned(border + (myRows_ + middle * kLanes * N));
#pragma unroll
        for (int c = 0; c < N; ++c)
          cells[middle][Left + c] = lane.get(c);
      }
    }
  }

  /// Where the cell with this place in a slot lies in the block, if it does.
  __device__ __forceinline__ static bool findCell(int place, Range columns, Range middles, int &column, int &middle) {
    constexpr int kWidth = max(kReach, 1), kColumns = kLanes * N;
    const int end = place - Shape::kInRows, start = columns.placeOf(end / kWidth % 2 * kWidth, kReach);
    // An end is rotated, so that a lane finds its cell c at c % kReach, wherever the end starts.
    column = end >= 0 ? start + ((end - start) % kWidth + kWidth) % kWidth : place % kColumns;
    middle = end >= 0 ? end / (2 * kWidth) : middles.placeOf(place / kColumns, kMiddleReach);
    return end < Shape::kInEnds && Range{0, kColumns}.holds(column) && Range{0, Shape::kBlockRows}.holds(middle) &&
           (end >= 0 ? middles.holds(middle) : columns.holds(column, kReach));
  }

  /// Which of Count cells from `at` on are border.
  template <int Count> __device__ __forceinline__ static unsigned cellsAround(Range box, int at, int reach) {
    return cellsBetween<Count>(box.first - reach - at, box.end + reach - at) &
           ~cellsBetween<Count>(box.first - at, box.end - at);
  }

  __device__ __forceinline__ void findUses(Range columns, Range middles, int before) {
    const int mine = laneIndex() * N;
    const unsigned wholeRows = cellsAround<Shape::kMiddleRows>(middles, before, kMiddleReach);
    uses_ = cellsAround<N>(columns, mine, kReach) | wholeRows << N;
    myEnd_ = Shape::kInRows + (before * 2 + (mine < columns.first ? 0 : 1)) * kReach;
    myRows_ = wholeRows == 0 ? 0 : middles.numberOf(before, kMiddleReach) * kLanes * N + mine;
  }

  const OverlappedTile<3> &tile_;
  Turn<T> turns_[Turns];
  BorderRows rows_;
  T *slot_;
  Index elements_[kParts]; // that this thread copies next
  bool copies_[kParts];
  unsigned oldest_ = 0;
  unsigned uses_;      // the lane's cells in each row that are border, and then its middle rows that are
  int myEnd_, myRows_; // their places in a slot, for its first row
};

} // namespace systole
