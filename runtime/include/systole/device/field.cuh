// A fused kernel's view of its fields at the edges. Sets of a lane's N cells are masks, with bit c for cell c; rows
// count from the first that the tile stores.
#pragma once

#include <systole/device/chunk.cuh>
#include <systole/device/overlapping.cuh>

namespace systole {

template <int N> constexpr unsigned kAllCells = ~0U >> (32 - N);

/// The cells [first, end) of a lane's, for any such numbers.
template <int N> __device__ __forceinline__ unsigned cellsBetween(int first, int end) {
  return static_cast<unsigned>(uint64_t{kAllCells<N>} << min(max(first, 0), N) &
                               uint64_t{kAllCells<N>} >> min(max(N - end, 0), N));
}

/// A distance from a tile, of which only the sign matters once it is far.
__device__ __forceinline__ int nearby(Index distance) {
  return static_cast<int>(min(max(distance, -(1 << 30)), (1 << 30) - 64));
}

/// The cells that a stage writes, for a tile in this place. No tap reaches further than LaneReach cells along the
/// lanes.
template <int Axes, int N, Place Where, int LaneReach> class Domain {
public:
  /// Whether a lane has at most one cell of the border in each row.
  static constexpr bool kHasColumn = Where == Place::Side && LaneReach <= 1, kIsClear = Where == Place::Side;

  __device__ __forceinline__ Domain(const Cells<Axes> &cells, const OverlappedTile<Axes> &tile) {
    const Index mine = tile.at[0] + laneIndex() * N;
    const int first = nearby(cells.sides[0].first - mine), end = nearby(cells.sides[0].end - mine);
    cells_ = cellsBetween<N>(first, end), around_ = cellsBetween<N>(first - LaneReach, end + LaneReach);
#pragma unroll
    for (int axis = 1; axis < Axes; ++axis) {
      first_[axis] = nearby(cells.sides[axis].first - tile.at[axis]);
      count_[axis] = static_cast<unsigned>(max(nearby(cells.sides[axis].end - tile.at[axis]) - first_[axis], 0));
    }
  }

  __device__ __forceinline__ unsigned mask(int row, int middle) const {
    return holds<1>(kIsClear ? 0 : row) && holds<2>(middle) ? cells_ : 0;
  }
  __device__ __forceinline__ bool has(int c, int row, int middle) const { return (mask(row, middle) >> c & 1) != 0; }
  /// The cells outside it that may be read.
  __device__ __forceinline__ unsigned border(int row, int middle) const {
    return kIsClear ? around_ & ~cells_ : ~mask(row, middle);
  }

private:
  template <int Axis> __device__ __forceinline__ bool holds(int place) const {
    return Axis >= Axes || static_cast<unsigned>(place - first_[Axis % Axes]) < count_[Axis % Axes];
  }

  unsigned cells_, around_, count_[Axes];
  int first_[Axes];
};

/// The cells of an array that no stage writes. A tile must span fewer than 2^30 elements.
template <class T, int N, int MiddleRows> class FieldBorder {
public:
  /// `first` is the warp's first element in row zero.
  __device__ __forceinline__ FieldBorder(const T *first, Index stride, Index middleStride, Span span)
      : mine_(first + laneIndex() * N), stride_(static_cast<int>(stride)),
        middleStride_(static_cast<int>(middleStride)), begin_(nearby(reinterpret_cast<const T *>(span.begin) - mine_)),
        end_(nearby(reinterpret_cast<const T *>(span.end) - mine_)) {}

  /// Gives the cells outside `domain` their values from the array. The lane's own cells follow Left others in each
  /// of `rows`. The first time step to want a row would wait for memory, so it has
  /// `early`, which takes each column one step ahead; later ones find it in the cache.
  template <int Left, class Row, class Written>
  __device__ __forceinline__ void restore(Row *rows, const Written &domain, int row, Register<T> *early) const {
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle) {
      const int offset = row * stride_ + middle * middleStride_;
      const unsigned wanted = domain.border(row, middle);
      if constexpr (Written::kHasColumn)
        restoreOne(rows[middle] + Left, wanted, offset, early ? early + middle : nullptr);
      else
        restoreEach(rows[middle] + Left,
                    Written::kIsClear ? wanted : wanted & cellsBetween<N>(begin_ - offset, end_ - offset), offset,
                    early != nullptr);
    }
  }

private:
  /// One load, which need not wait for the arithmetic.
  __device__ __forceinline__ void restoreOne(Register<T> *cells, unsigned wanted, int offset,
                                             Register<T> *early) const {
    const T *from = mine_ + (offset + (early ? stride_ : 0) + __popc(wanted - 1) % N);
    const Register<T> loaded = wanted != 0 ? *from : T(), value = early ? *early : loaded;
#pragma unroll
    for (int c = 0; c < N; ++c)
      cells[c] = wanted >> c & 1 ? value : cells[c];
    if (early)
      *early = loaded;
    prefetch(from, early && wanted != 0);
  }

  __device__ __forceinline__ void restoreEach(Register<T> *cells, unsigned wanted, int offset, bool leads) const {
    const T *from = mine_ + offset;
#pragma unroll
    for (int c = 0; c < N; ++c)
      if (wanted >> c & 1)
        cells[c] = from[c];
    prefetch(from, leads && wanted != 0);
  }

  __device__ __forceinline__ void prefetch([[maybe_unused]] const T *from, [[maybe_unused]] bool wanted) const {
#ifdef __CUDA_ARCH__
    constexpr int kRowsAhead = 4;
    if (wanted)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(from + kRowsAhead * stride_));
#endif
  }

  const T *mine_;
  int stride_, middleStride_, begin_, end_;
};

template <class T, int N> class FieldWriter {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;

public:
  /// `first` is the warp's first element in row zero.
  __device__ __forceinline__ FieldWriter(T *first, Index stride, Index middleStride)
      : row_(first + laneIndex() * N), stride_(stride), middleStride_(middleStride),
        aligned_(Lane::isAligned(first, stride, middleStride)) {}

  __device__ __forceinline__ void store(const Register<T> (&values)[N], unsigned cells, int middle) const {
    T *to = row_ + middle * middleStride_;
    if (cells == kAllCells<N> && aligned_) {
      Lane lane;
#pragma unroll
      for (int c = 0; c < N; ++c)
        lane.set(c, static_cast<T>(values[c]));
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        reinterpret_cast<Access *>(to)[i] = lane.accesses[i];
    } else if (cells != 0) {
#pragma unroll
      for (int c = 0; c < N; ++c)
        if (cells >> c & 1)
          to[c] = static_cast<T>(values[c]);
    }
  }

  __device__ __forceinline__ void advance() { row_ += stride_; }

private:
  T *row_;
  Index stride_, middleStride_;
  bool aligned_;
};

} // namespace systole
