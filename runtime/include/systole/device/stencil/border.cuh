// A field's border: the cells that no stage writes, and that each time step takes from its own buffer. A step that
// loaded them as it went would wait for memory, and its whole block with it. So where the border is the same in every
// row, the block copies it into shared memory some rows ahead.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/device/stencil/field.cuh>

namespace systole {

/// One of the buffers that take turns. `first` is the warp's first element in row zero.
template <class T> struct Turn {
  const T *first;
  Span span;
};

/// No tap reaches further than LaneReach cells, which divides N, and MiddleReach rows. Rows are copied Ahead steps
/// before their use.
template <int N, int MiddleRows, int Warps, int LaneReach, int MiddleReach, int Ahead> struct BorderShape {
  static constexpr int kCells = N, kMiddleRows = MiddleRows, kThreads = Warps * kLanes, kBlockRows = Warps * MiddleRows;
  static constexpr int kLaneReach = LaneReach, kMiddleReach = MiddleReach, kAhead = Ahead;
  // A block's border in one row of the march: the whole middle rows before and after, then the ends of the others.
  static constexpr int kInRows = 2 * MiddleReach * kLanes * N, kInEnds = kBlockRows * 2 * LaneReach;
  static constexpr int kAlignment = MiddleReach > 0 ? 16 : 2; // Whole rows are read as vectors.
  static constexpr int kInAll = max((kInRows + kInEnds + kAlignment - 1) / kAlignment, 1) * kAlignment;
};

/// The part of a buffer that may be read, as far as it is near the tile, which must span fewer than 2^30 elements.
template <class T> struct Readable {
  const T *begin;
  unsigned size, first; // the latter is the index of the warp's first element, which may lie outside

  Readable() = default;
  __device__ __forceinline__ explicit Readable(const Turn<T> &turn) {
    const int before = nearby(reinterpret_cast<const T *>(turn.span.begin) - turn.first);
    begin = opaque(turn.first + before), first = -before;
    size = nearby(reinterpret_cast<const T *>(turn.span.end) - turn.first) - before;
  }
};

/// In its first step, the march finishes `firstRow` of the first time step, and each later one is `lag` rows behind.
struct BorderRows {
  int firstRow, lag;
  Index stride, middleStride;
};

/// The border of a tile that is anywhere, which is loaded as it is needed.
template <class T, class Shape, int Steps, int Turns, Place Where> class Border {
  static constexpr int N = Shape::kCells;

public:
  template <int Axes>
  __device__ __forceinline__ Border(unsigned char *, const Cells<Axes> &, const OverlappedTile<Axes> &,
                                    const Turn<T> (&turns)[Turns], BorderRows rows)
      : row_(rows.firstRow - 1), lag_(rows.lag), stride_(static_cast<int>(rows.stride)),
        middleStride_(static_cast<int>(rows.middleStride)) {
#pragma unroll
    for (int turn = 0; turn < Turns; ++turn)
      buffers_[turn] = Readable<T>(turns[turn]);
  }

  /// Starts a step of the march.
  __device__ __forceinline__ void next() { ++row_; }

  /// Gives the cells outside `domain` their values. The lane's own cells follow Left others in each of `rows`.
  template <int Left, class Row, class Written>
  __device__ __forceinline__ void restore(Row *rows, int step, const Written &domain) const {
    if constexpr (Where == Place::Anywhere) {
      const int row = row_ - step * lag_;
      const Readable<T> &buffer = buffers_[step % Turns];
#pragma unroll
      for (int middle = 0; middle < Shape::kMiddleRows; ++middle) {
        const unsigned index = buffer.first + row * stride_ + middle * middleStride_ + laneIndex() * N;
        const unsigned wanted = ~opaque(domain.mask(row, middle));
        const T *from = buffer.begin + static_cast<int>(index);
#pragma unroll
        for (int c = 0; c < N; ++c)
          if ((wanted >> c & 1) != 0 && index + c < buffer.size)
            rows[middle][Left + c] = from[c];
        if (step < Turns && (wanted & kAllCells<N>) != 0) // Later steps find the row in the cache.
          prefetch(from + kRowsAhead * stride_);
      }
    }
  }

private:
  static constexpr int kRowsAhead = 4;

  Readable<T> buffers_[Turns];
  int row_, lag_, stride_, middleStride_;
};

/// The border of a tile at a side. Each thread copies a few cells for all, so a step must end with a barrier.
template <class T, class Shape, int Steps, int Turns> class Border<T, Shape, Steps, Turns, Place::Side> {
  static constexpr int N = Shape::kCells, kReach = Shape::kLaneReach, kMiddleReach = Shape::kMiddleReach;
  // Many cells are copied in parts. If there are few, groups of threads share the time steps, each keeping to one
  // buffer.
  static constexpr int kParts = (Shape::kInAll + Shape::kThreads - 1) / Shape::kThreads;
  static constexpr int kGroups = max(Shape::kThreads / Shape::kInAll / Turns * Turns, 1);
  static constexpr int kSlots = Shape::kAhead + 1, kInSlot = Steps * Shape::kInAll;
  static constexpr unsigned kNowhere = 1U << 31; // No tile's rows bring this offset into a buffer.

public:
  /// `memory` has room for kSlots slots.
  template <int Axes>
  __device__ __forceinline__ Border(unsigned char *memory, const Cells<Axes> &written, const OverlappedTile<Axes> &tile,
                                    const Turn<T> (&turns)[Turns], BorderRows rows)
      : slots_(reinterpret_cast<T *>(memory)), stride_(static_cast<unsigned>(rows.stride)), lag_(rows.lag * stride_) {
#pragma unroll
    for (int turn = 0; turn < Turns; ++turn)
      if (kGroups == 1 || turn == 0 || turn == group() % Turns)
        buffers_[kGroups == 1 ? turn : 0] = Readable<T>(turns[turn]);
    const int before = tile.warp * Shape::kMiddleRows;
    const Range columns = {nearby(written.sides[0].first - tile.at[0]), nearby(written.sides[0].end - tile.at[0])};
    Range middles = {0, Shape::kBlockRows};
    if constexpr (Axes > 2)
      middles = {nearby(written.sides[2].first - tile.at[2] + before),
                 nearby(written.sides[2].end - tile.at[2] + before)};
    findUses(columns, middles, before);
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      int column = 0, middle = 0;
      const int place = part * Shape::kThreads + static_cast<int>(threadIdx.x) - group() * Shape::kInAll;
      const bool exists = findCell(place, columns, middles, column, middle) && group() < kGroups;
      const int row = rows.firstRow - group() * rows.lag;
      offsets_[part] = exists ? row * rows.stride + (middle - before) * rows.middleStride + column : kNowhere;
    }
#pragma unroll 1
    for (int i = 0; i < Shape::kAhead; ++i)
      next();
  }

  /// Refills the slot that was read in the step before.
  __device__ __forceinline__ void next() {
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      if (kGroups == 1 && offsets_[part] == kNowhere)
        continue;
      T *to = slots_ + oldest_ * kInSlot + part * Shape::kThreads + threadIdx.x;
#pragma unroll
      for (int step = 0; step < Steps; step += kGroups) {
        const Readable<T> &buffer = buffers_[step % Turns];
        const unsigned index = offsets_[part] + (buffer.first - step * lag_);
        if (index < buffer.size && (step + kGroups <= Steps || step + group() < Steps))
          startCopy(to + step * Shape::kInAll, buffer.begin + index);
      }
      offsets_[part] += stride_;
    }
    oldest_ = nextSlot<kSlots>(oldest_);
  }

  template <int Left, class Row, class Written>
  __device__ __forceinline__ void restore(Row *rows, int step, const Written &) const {
    const T *cells = slots_ + oldest_ * kInSlot + step * Shape::kInAll;
#pragma unroll
    for (int middle = 0; middle < Shape::kMiddleRows; ++middle)
#pragma unroll
      for (int c = 0; c < (kReach > 0 ? N : 0); ++c) {
        const T *cell = cells + myEnd_ + middle * 2 * kReach + c % max(kReach, 1);
        Register<T> &target = rows[middle][Left + c];
        // Loads that every lane makes are fewer, but selecting a wide value takes two instructions, and registers.
        if constexpr (sizeof(T) <= 4) {
          const Register<T> value = *cell;
          target = ends_ >> c & 1 ? value : target;
        } else if (ends_ >> c & 1) {
          target = *cell;
        }
      }
#pragma unroll
    for (int middle = 0; middle < (kMiddleReach > 0 ? Shape::kMiddleRows : 0); ++middle)
      if (opaque(wholeRows_) >> middle & 1) {
        Chunk<T, N> lane;
        lane.loadAligned(cells + (myRows_ + middle * kLanes * N));
#pragma unroll
        for (int c = 0; c < N; ++c)
          rows[middle][Left + c] = lane.get(c);
      }
  }

private:
  /// The written cells along an axis, counted from the block's first.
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

  __device__ __forceinline__ static int group() {
    return kGroups == 1 ? 0 : static_cast<int>(threadIdx.x / Shape::kInAll);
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
  template <int Count> __device__ __forceinline__ static unsigned cellsAround(Range written, int at, int reach) {
    return cellsBetween<Count>(written.first - reach - at, written.end + reach - at) &
           ~cellsBetween<Count>(written.first - at, written.end - at);
  }

  /// Along either axis, too many cells are written for a lane to meet the border on both sides.
  __device__ __forceinline__ void findUses(Range columns, Range middles, int before) {
    const int mine = laneIndex() * N;
    ends_ = cellsAround<N>(columns, mine, kReach);
    myEnd_ = Shape::kInRows + (before * 2 + (mine < columns.first ? 0 : 1)) * kReach;
    wholeRows_ = cellsAround<Shape::kMiddleRows>(middles, before, kMiddleReach);
    myRows_ = wholeRows_ == 0 ? 0 : middles.numberOf(before, kMiddleReach) * kLanes * N + mine;
  }

  Readable<T> buffers_[Turns];
  T *slots_;
  unsigned stride_, lag_, offsets_[kParts], oldest_ = 0;
  unsigned ends_, wholeRows_; // the lane's cells in each row, and its rows, that are border
  int myEnd_, myRows_;        // their places in a slot, for its first row
};

} // namespace systole
