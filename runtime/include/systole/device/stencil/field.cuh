// A fused kernel's view of its fields at the edges. Sets of a lane's N cells are masks, with bit c for cell c; rows
// count from the first that the tile stores.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/stencil/overlapping.cuh>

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

/// Hides from the compiler where a mask comes from. It would otherwise take each bit out of the marching
/// loop, into a register of its own.
__device__ __forceinline__ unsigned opaque(unsigned mask) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(mask));
#endif
  return mask;
}

/// Without knowing the number of rows, it unrolls a march without a further copy of the body for the last one.
__device__ __forceinline__ int opaque(int rows) { return static_cast<int>(opaque(static_cast<unsigned>(rows))); }

/// The same for an address in global memory, whose parts it would otherwise keep, and add up at each use.
template <class T> __device__ __forceinline__ T *opaque(T *address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// The cells that a stage writes, for a tile in this place.
template <int Axes, int N, Place Where> class Domain {
public:
  __device__ __forceinline__ Domain(const Cells<Axes> &cells, const OverlappedTile<Axes> &tile) {
    const Index mine = tile.at[0] + laneIndex() * N;
    cells_ = cellsBetween<N>(nearby(cells.sides[0].first - mine), nearby(cells.sides[0].end - mine));
#pragma unroll
    for (int axis = 1; axis < Axes; ++axis) {
      first_[axis] = nearby(cells.sides[axis].first - tile.at[axis]);
      count_[axis] = static_cast<unsigned>(max(nearby(cells.sides[axis].end - tile.at[axis]) - first_[axis], 0));
    }
  }

  __device__ __forceinline__ unsigned mask(int row, int middle) const {
    return holds<1>(Where == Place::Side ? 0 : row) && holds<2>(middle) ? cells_ : 0;
  }
  __device__ __forceinline__ bool has(int c, int row, int middle) const { return (mask(row, middle) >> c & 1) != 0; }

private:
  template <int Axis> __device__ __forceinline__ bool holds(int place) const {
    return Axis >= Axes || static_cast<unsigned>(place - first_[Axis % Axes]) < count_[Axis % Axes];
  }

  unsigned cells_, count_[Axes];
  int first_[Axes];
};

template <class T, int N> class FieldWriter {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;

public:
  /// `first` is the warp's first element in row zero.
  __device__ __forceinline__ FieldWriter(T *first, Index stride, Index middleStride)
      : row_(first + laneIndex() * N), stride_(stride), middleStride_(middleStride),
        aligned_(Lane::isAligned(first, stride, middleStride)) {}

  /// Stores these cells of each middle row, and goes on to the next row of the march.
  template <int MiddleRows>
  __device__ __forceinline__ void store(const Register<T> (*rows)[N], const unsigned (&cells)[MiddleRows]) {
    bool hasLoose = false;
#pragma unroll
    for (int middle = 0; middle < MiddleRows; ++middle) {
      Lane lane;
#pragma unroll
      for (int c = 0; c < N; ++c)
        lane.set(c, static_cast<T>(rows[middle][c]));
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        if (isWhole(cells[middle]))
          reinterpret_cast<Access *>(row_ + middle * middleStride_)[i] = lane.accesses[i];
      hasLoose |= cells[middle] != 0 && !isWhole(cells[middle]);
    }
    // One branch for all rows: all warps of a block are here at once, so nothing hides the time that each one takes.
    if (hasLoose) {
#pragma unroll
      for (int middle = 0; middle < MiddleRows; ++middle) {
        const unsigned loose = opaque(isWhole(cells[middle]) ? 0 : cells[middle]);
        T *to = row_ + middle * middleStride_;
#pragma unroll
        for (int c = 0; c < N; ++c)
          if (loose >> c & 1)
            to[c] = static_cast<T>(rows[middle][c]);
      }
    }
    row_ += stride_;
  }

private:
  __device__ __forceinline__ bool isWhole(unsigned cells) const { return cells == kAllCells<N> && aligned_; }

  T *row_;
  Index stride_, middleStride_;
  bool aligned_;
};

} // namespace systole
