// The share-out of a batch of images that each have weights of their own. A group of lanes marches down one strip of an
// image, border and all, and a warp holds as many groups as fit. The last lanes of a group only load the halo.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/tiling.cuh>
#include <systole/product/grid.cuh>

namespace systole {

constexpr int kPackingThreads = 128;

/// A lane's part. `rows` and `columns` are those of the image from its first cell on.
struct PackedLane {
  Stretch rows, columns;
  int cells;
  unsigned batch;

  /// How many cells it stores in this row.
  __device__ __forceinline__ int cellsIn(int row) const { return row < rows.left ? cells : 0; }
};

template <int BatchAxes> class Packing {
public:
  dim3 grid;
  Numbering<BatchAxes> batches;
  int rows = 1; // that each group finishes

  /// `image` is columns by rows, and each lane has `cells` columns.
  Packing(const Cells<2> &image, const Cells<BatchAxes> &batches, int cells, int windowColumns, int windowRows)
      : grid(0), batches(batches), width_(static_cast<int>(image.sides[0].size())),
        height_(static_cast<int>(image.sides[1].size())), cells_(cells),
        haloLanes_(static_cast<int>(divideUp(windowColumns - 1, cells))) {
    if (image.count() == 0 || batches.count() == 0)
      return;
    chooseStrips();
    // Each band warms up anew, so images are cut only where whole ones would leave the GPU idle.
    constexpr Index kWarpsWanted = 32;
    const Index wanted = divideUp(kWarpsWanted * multiprocessorCount() * groups(), batches.count() * strips_);
    rows = static_cast<int>(divideUp(height_, max(min(wanted, height_ / (2 * windowRows)), 1)));
    bands_ = static_cast<int>(divideUp(height_, rows));
    grid = dim3(blockCount(divideUp(batches.count() * strips_ * bands_, groups() * (kPackingThreads / kLanes))));
  }

  /// Whether a group finishes this row.
  __device__ __forceinline__ bool has(int row) const {
    return static_cast<unsigned>(row) < static_cast<unsigned>(rows);
  }

  /// A lane without work shadows one that has some, and stores nothing.
  __device__ __forceinline__ PackedLane findLane() const {
    const int group = laneIndex() / lanes_, lane = laneIndex() % lanes_;
    const Index warp = Index{blockIdx.x} * (kPackingThreads / kLanes) + threadIdx.x / kLanes,
                perImage = Index{strips_} * bands_;
    const Index number = warp * groups() + group, batch = number / perImage;
    const auto inImage = static_cast<unsigned>(number - batch * perImage);
    const auto row = static_cast<int>(inImage / strips_) * rows;
    const int column = (static_cast<int>(inImage % strips_) * (lanes_ - haloLanes_) + lane) * cells_;
    const bool stores = group < groups() && batch < batches.count() && lane < lanes_ - haloLanes_;
    return {{row, height_ - row},
            {column, width_ - column},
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

  int width_, height_, cells_, haloLanes_, lanes_ = kLanes, strips_ = 1, bands_ = 1;
};

/// Stores the first `count` of a lane's values, as vectors if they allow it.
template <class T, int N> __device__ __forceinline__ void storeCells(T *to, const T (&values)[N], int count) {
  if (count == N && Chunk<T, N>::isAligned(to, 0, 0)) {
    Chunk<T, N> chunk;
#pragma unroll
    for (int i = 0; i < N; ++i)
      chunk.set(i, values[i]);
    *reinterpret_cast<Chunk<T, N> *>(to) = chunk;
    return;
  }
#pragma unroll
  for (int i = 0; i < N; ++i)
    if (i < count)
      to[i] = values[i];
}

} // namespace systole
