// The share-out of a batch of images, which are often small. A group of lanes marches down one strip of an image,
// border and all, and a warp holds as many groups as fit. The last lanes of a group only load the halo.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/numbering.cuh>
#include <systole/device/common/tiling.cuh>

namespace systole {

/// One lane's part of a tile. `at` is its first cell.
struct PackedTile : Cell<2> {
  int rows;                  // that every group of the warp marches through
  int columnsLeft, rowsLeft; // in the image, from `at` on
  int cells;                 // that it stores in each row
  unsigned batch;

  // Past the image and its `halo`, their last cell stands in, so that a lane always has a valid place to look at.
  __device__ __forceinline__ Index column(int c, int halo) const { return at[0] + min(c, columnsLeft - 1 + halo); }
  __device__ __forceinline__ Index row(int row, int halo) const { return at[1] + min(row, rowsLeft - 1 + halo); }

  __device__ __forceinline__ bool hasRow(int row) const {
    return static_cast<unsigned>(row) < static_cast<unsigned>(rows);
  }
  __device__ __forceinline__ bool has(int c, int row) const { return c < cells && row < rowsLeft; }
};

template <int BatchAxes> class Packing {
public:
  dim3 grid, block;
  Numbering<BatchAxes> batches;

  /// A cell reads up to `halo` columns after its own.
  Packing(const TileShape &shape, const Cells<2> &image, const Cells<BatchAxes> &batches, int halo)
      : grid(0), block(static_cast<unsigned>(shape.warps * kLanes)), batches(batches),
        first_{{image.sides[0].first, image.sides[1].first}}, width_(static_cast<int>(image.sides[0].size())),
        height_(static_cast<int>(image.sides[1].size())), cells_(shape.cells),
        haloLanes_(static_cast<int>(divideUp(halo, shape.cells))) {
    if (image.count() == 0 || batches.count() == 0)
      return;
    chooseStrips();
    // Each band warms up anew, so images are cut only where whole ones would leave the GPU idle.
    constexpr Index kWarpsWanted = 32;
    const Index wanted = divideUp(kWarpsWanted * multiprocessorCount() * groups(), batches.count() * strips_);
    const Index bands = max(min(wanted, height_ / (2 * (shape.warmUp + 1))), divideUp(height_, shape.rows));
    rows_ = static_cast<int>(divideUp(height_, bands));
    bands_ = static_cast<int>(divideUp(height_, rows_));
    grid = dim3(blockCount(divideUp(Index{batches.count()} * strips_ * bands_, groups() * shape.warps)));
  }

  /// A lane without work shadows one that has some, and stores nothing.
  __device__ __forceinline__ PackedTile findTile() const {
    const int group = laneIndex() / lanes_, lane = laneIndex() % lanes_;
    const Index warp = Index{blockIdx.x} * (blockDim.x / kLanes) + threadIdx.x / kLanes,
                perImage = Index{strips_} * bands_;
    const Index number = warp * groups() + group, batch = number / perImage;
    const auto inImage = static_cast<unsigned>(number - batch * perImage);
    const auto row = static_cast<int>(inImage / strips_) * rows_;
    const int column = (static_cast<int>(inImage % strips_) * (lanes_ - haloLanes_) + lane) * cells_;
    const bool stores = group < groups() && batch < batches.count() && lane < lanes_ - haloLanes_;
    return {{{first_.at[0] + column, first_.at[1] + row}},
            rows_,
            width_ - column,
            height_ - row,
            stores ? min(width_ - column, cells_) : 0,
            static_cast<unsigned>(min(batch, batches.count() - 1))};
  }

private:
  SYSTOLE_INLINE int groups() const { return kLanes / lanes_; }

  /// The width of a group that takes the fewest warps for an image.
  void chooseStrips() {
    double least = INFINITY;
    for (int lanes = kLanes; lanes > haloLanes_; --lanes) {
      const Index strips = divideUp(width_, (lanes - haloLanes_) * cells_), groups = kLanes / lanes;
      if (const double warps = static_cast<double>(strips) / static_cast<double>(groups); warps < least)
        least = warps, lanes_ = lanes, strips_ = static_cast<int>(strips);
    }
  }

  Cell<2> first_;
  int width_, height_, cells_, haloLanes_, lanes_ = kLanes, strips_ = 1, rows_ = 1, bands_ = 1;
};

/// Stores a lane's cells of each row, as vectors where they allow it.
template <class T, int N> class PackedWriter {
public:
  __device__ __forceinline__ PackedWriter(const PackedTile &tile, T *first, Index stride)
      : row_(first), stride_(stride), cells_(tile.cells) {}

  __device__ __forceinline__ void store(const T (&values)[N]) {
    if (cells_ == N && Chunk<T, N>::isAligned(row_, 0, 0)) {
      Chunk<T, N> chunk;
#pragma unroll
      for (int i = 0; i < N; ++i)
        chunk.set(i, values[i]);
      *reinterpret_cast<Chunk<T, N> *>(row_) = chunk;
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        if (i < cells_)
          row_[i] = values[i];
    }
    row_ += stride_;
  }

private:
  T *row_;
  Index stride_;
  int cells_;
};

} // namespace systole
