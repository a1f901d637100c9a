// Stores the rows of an overlapped tile straight from registers. A pass stores one row for many that it computes, so
// unlike a RowWriter it spends no instructions on whole sectors, unless each store would write just one element of
// them.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/shared.cuh>
#include <systole/device/stencil/fringes.cuh>
#include <systole/device/stencil/pairs.cuh>

namespace systole {

/// Without `MiddleRows`, the block is up to `Warps` warps side by side.
template <class T, int N, int MiddleRows = 0, int Warps = 1, class Fringe = NoFringes> class TileWriter {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  static constexpr int kPerAccess = N / Lane::kAccesses, kRows = max(MiddleRows, 1);
  static constexpr bool kStages = MiddleRows == 0 && Lane::kAccesses > 1 && sizeof(Lane) * kLanes *Warps <= 8192;

public:
  /// `first` is the warp's first element in row zero.
  template <int Axes>
  __device__ __forceinline__ TileWriter(const OverlappedTile<Axes> &tile, T *first, Index stride,
                                        Index middleStride = 0, const Fringe &fringe = {})
      : fringe_(fringe), row_(first + laneIndex() * N), stride_(stride), middleStride_(middleStride),
        loose_(cellsBetween<N>(tile.firstCell - laneIndex() * N, tile.endCell - laneIndex() * N)),
        middles_(Axes > 2 ? cellsBetween<kRows>(tile.firstMiddle, tile.middleRows) : 1) {
#pragma unroll
    for (int i = 0; i < Lane::kAccesses; ++i) {
      const unsigned cells = kAllCells<kPerAccess> << i * kPerAccess;
      isWhole_[i] = (loose_ & cells) == cells && Lane::isAligned(first, stride, middleStride);
      loose_ &= isWhole_[i] ? ~cells : ~0U;
    }
    isStaged_ = kStages && !Lane::isAligned(first, stride, middleStride);
    if (isStaged_) { // A lane then stores every 32nd element.
      row_ = first + laneIndex();
      loose_ = cellsBetween<N>((tile.firstCell - laneIndex() + kLanes - 1) / kLanes,
                               (tile.endCell - laneIndex() + kLanes - 1) / kLanes);
    }
    fringe_.start(first, row_, isStaged_);
  }

  /// Stores the tile's cells of each middle row, and goes on to the next row of the march.
  template <class Element, int Count> __device__ __forceinline__ void store(const Element (&rows)[kRows][Count]) {
#pragma unroll
    for (int middle = 0; middle < kRows; ++middle) {
      const Lane lane = chunkOf<T, N>(rows[middle]);
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i)
        if (isWhole_[i] && (middles_ >> middle & 1) != 0)
          reinterpret_cast<Access *>(placeFor(middle, i * kPerAccess))[i] = lane.accesses[i];
    }
    // One branch for all rows: all warps of a block are here at once, so nothing hides the time that each one takes.
    if (kStages && isStaged_) {
      storeStaged(chunkOf<T, N>(rows[0]));
    } else if (loose_ != 0) {
#pragma unroll
      for (int middle = 0; middle < kRows; ++middle) {
        const unsigned loose = opaque((middles_ >> middle & 1) != 0 ? loose_ : 0);
#pragma unroll
        for (int c = 0; c < N; ++c)
          if ((loose >> c & 1) != 0)
            placeFor(middle, c)[c] = elementOf<T, N>(rows[middle], c);
      }
    }
    row_ += stride_;
    fringe_.advance(stride_);
  }
  template <class Element, int Count> __device__ __forceinline__ void store(const Element (&row)[Count]) {
    store(reinterpret_cast<const Element(&)[1][Count]>(row));
  }

private:
  /// The lane's start of the row that has this cell.
  __device__ __forceinline__ T *placeFor(int middle, int cell) const {
    return fringe_.placeFor(row_, middle, cell) + middle * middleStride_;
  }

  __device__ __forceinline__ void storeStaged(const Lane &lane) const {
    __shared__ __align__(16) unsigned char stages[kStages ? Warps : 1][sizeof(Lane) * kLanes];
    unsigned char *bytes = counted(stages)[Warps > 1 ? threadIdx.x / kLanes : 0];
    __syncwarp(); // The last row has been read out.
    reinterpret_cast<Lane *>(bytes)[laneIndex()] = lane;
    __syncwarp(); // Each lane now takes elements that others wrote.
    const unsigned mine = opaque(loose_);
#pragma unroll
    for (int i = 0; i < N; ++i)
      if ((mine >> i & 1) != 0)
        placeFor(0, i)[i * kLanes] = reinterpret_cast<const T *>(bytes)[i * kLanes + laneIndex()];
  }

  Fringe fringe_;
  T *row_;
  Index stride_, middleStride_;
  unsigned loose_, middles_; // the cells that are stored one by one, and the middle rows that are stored at all
  bool isWhole_[Lane::kAccesses], isStaged_;
};

} // namespace systole
