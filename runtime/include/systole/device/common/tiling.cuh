// The systolic mapping's share-out of work. Each warp takes a tile of the interior: a strip of
// columns (axis 0), some rows to march along (axis 1) and a few of the middle axis (axis 2). The
// last blocks of the grid take the rim around the interior instead, a cell for each thread, and so fill its last wave.
#pragma once

#include <systole/device/common/cells.cuh>

namespace systole {

struct TileShape {
  int cells;      // per lane
  int rows;       // at most
  int middleRows; // per lane
  int warps;      // per block
  int warmUp;     // steps that a tile spends before its first row
};

template <int Axes> struct Tile : Cell<Axes> {
  int firstCell, endCell; // the part of the strip that is in the interior
  int rows, middleRows;

  /// Whether a lane's cell `c`, in this row and middle row of the tile, is one to compute.
  __device__ __forceinline__ bool has(int c, int row, int middle) const {
    return c >= firstCell && c < endCell && row >= 0 && row < rows && middle < middleRows;
  }
};

__device__ __forceinline__ int laneIndex() { return static_cast<int>(threadIdx.x % kLanes); }

/// The shuffle tells the compiler that the whole warp has one value.
__device__ __forceinline__ int warpIndex() { return __shfl_sync(kAllLanes, static_cast<int>(threadIdx.x / kLanes), 0); }

template <int Axes> class Tiling {
public:
  dim3 grid, block;

  /// `output` is where the interior's first cell is stored, and `cellBytes` its size: strips are aligned to it.
  Tiling(const TileShape &shape, const Cells<Axes> &all, const Cells<Axes> &interior, const void *output,
         Index cellBytes)
      : all_(all), interior_(interior), rimCells_(all.count() - interior.count()) {
    if (interior.count() == 0)
      for (int axis = 0; axis < Axes; ++axis)
        interior_.sides[axis] = {all.sides[axis].first, all.sides[axis].first};
    for (int axis = 0; axis < Axes; ++axis)
      sizes_[axis] = axis == 0 ? shape.cells * kLanes : axis == 1 ? shape.rows : axis == 2 ? shape.middleRows : 1;
    lead_ = interior.count() > 0 ? cellsToAlign(output, cellBytes) : 0;
    if (Axes > 1 && countTiles() > 0)
      chooseRows(shape);
    tiles_ = blockCount(countTiles());
    tileBlocks_ = blockCount(divideUp(tiles_, shape.warps));
    block = dim3(static_cast<unsigned>(shape.warps * kLanes));
    grid = dim3(tiles_ == UINT32_MAX ? tiles_ : blockCount(tileBlocks_ + divideUp(rimCells_, block.x)));
  }

  __device__ __forceinline__ bool isRimBlock() const { return blockIdx.x >= tileBlocks_; }

  /// The rim is two slabs for each axis, from the last axis to the first, each within the ones before.
  __device__ __forceinline__ bool findRimCell(Cell<Axes> &cell) const {
    Index number = Index{blockIdx.x - tileBlocks_} * blockDim.x + threadIdx.x;
    if (number >= rimCells_)
      return false;
    Cells<Axes> slab = all_;
    bool found = false;
#pragma unroll
    for (int side = 2 * Axes - 1; side >= 0; --side) {
      const Side whole = all_.sides[side / 2], inner = interior_.sides[side / 2];
      if (found)
        break;
      slab.sides[side / 2] = side % 2 ? Side{whole.first, inner.first} : Side{inner.end, whole.end};
      found = number < slab.count();
      if (!found)
        number -= slab.count(), slab.sides[side / 2] = inner;
    }
    cell = slab[number];
    return true;
  }

  /// The same for every lane of a warp. With a Direction of -1, at[1] is the tile's last row.
  template <int Direction> __device__ __forceinline__ bool findTile(Tile<Axes> &tile) const {
    unsigned number = blockIdx.x * (blockDim.x / kLanes) + warpIndex();
    if (number >= tiles_)
      return false;
    // Neighbours along the middle axis share rows, so they go in one block; bands of rows go in memory's order.
#pragma unroll
    for (int turn = 0; turn < Axes; ++turn) {
      const int axis = Axes < 3 || turn > 2 ? turn : (turn + 2) % 3;
      const unsigned position = turn + 1 < Axes ? number % counts_[axis] : number;
      number /= counts_[axis];
      tile.at[axis] = interior_.sides[axis].first + Index{position} * sizes_[axis];
    }
    tile.at[0] -= lead_;
    tile.firstCell = static_cast<int>(max(interior_.sides[0].first - tile.at[0], 0));
    tile.endCell = extent(tile, 0);
    tile.rows = Axes > 1 ? extent(tile, 1 % Axes) : 1;
    tile.middleRows = Axes > 2 ? extent(tile, 2 % Axes) : 1;
    if (Direction < 0)
      tile.at[1 % Axes] += tile.rows - 1;
    return true;
  }

private:
  __device__ __forceinline__ int extent(const Cell<Axes> &tile, int axis) const {
    return static_cast<int>(min(interior_.sides[axis].end - tile.at[axis], sizes_[axis]));
  }

  /// How far before the interior the strips start: on a cache line if that adds no strip, else on a vector.
  int cellsToAlign(const void *output, Index cellBytes) const {
    const Index width = interior_.sides[0].size();
    for (const Index alignment : {128, 16})
      for (int cells = 0; cells < min(sizes_[0], alignment); ++cells)
        if ((distance(output, nullptr) - cells * cellBytes) % alignment == 0 &&
            (alignment == 16 || divideUp(width + cells, sizes_[0]) == divideUp(width, sizes_[0])))
          return cells;
    return 0;
  }

  Index countTiles() {
    Index tiles = 1;
    for (int axis = 0; axis < Axes; ++axis) {
      const Index count = divideUp(interior_.sides[axis].size() + (axis == 0 ? lead_ : 0), sizes_[axis]);
      counts_[axis] = blockCount(count);
      tiles *= count;
    }
    return tiles;
  }

  /// Shortens the tiles of a small grid until every multiprocessor has work, and evens them out.
  void chooseRows(const TileShape &shape) {
    constexpr Index kWarpsWanted = 16, kFewRounds = 16;
    const int multiprocessors = multiprocessorCount();
    const Index rows = interior_.sides[1 % Axes].size(), columns = countTiles() / counts_[1 % Axes];
    const Index wanted = divideUp(kWarpsWanted * multiprocessors, columns);
    // Half as many warps will do, where the others would mostly warm up.
    const Index warm = min(2 * shape.warmUp, 2 * rows / wanted);
    const Index height = min(shape.rows, max(max(rows / wanted, warm), 1 + shape.warmUp / 2));
    Index bands = divideUp(rows, height);
    // With two blocks on most multiprocessors, a third on a few would take half as long again.
    const Index inARound = Index{shape.warps} * multiprocessors, rounds = (bands * columns + inARound / 2) / inARound;
    if (const Index even = rounds * inARound / columns; rounds < kFewRounds && even * shape.rows >= rows)
      bands = min(bands, even);
    sizes_[1 % Axes] = static_cast<int>(divideUp(rows, bands));
  }

  Cells<Axes> all_, interior_;
  Index rimCells_;
  int sizes_[Axes], lead_;
  unsigned counts_[Axes], tiles_, tileBlocks_;
};

} // namespace systole
