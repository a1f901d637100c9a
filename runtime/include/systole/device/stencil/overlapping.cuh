// The share-out of a march whose halo is recomputed. Each block takes a tile with a halo wide enough for all stages of
// all its steps, and so needs nothing from any other.
#pragma once

#include <systole/device/common/tiling.cuh>
#include <systole/device/stencil/pass.cuh>

namespace systole {

/// Sets of a lane's N cells are masks, with bit c for cell c.
template <int N> constexpr unsigned kAllCells = ~0U >> (32 - N);

/// The cells [first, end) of a lane's, for any such numbers.
template <int N> __device__ __forceinline__ unsigned cellsBetween(int first, int end) {
  return static_cast<unsigned>(uint64_t{kAllCells<N>} << min(max(first, 0), N) &
                               uint64_t{kAllCells<N>} >> (N - min(max(end, 0), N)));
}

/// Hides from nvcc where a number comes from. It would take each bit of a mask out of the marching loop, into a
/// register of its own. And knowing the number of rows, it would unroll a march with a further copy of the body for the
/// last.
template <class T> __device__ __forceinline__ T opaque(T value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// `at` is the warp's first cell, halo included, in the first row that the tile stores.
template <int Axes> struct OverlappedTile : Tile<Axes> {
  int warp, firstMiddle;
  int columns;                                // to load: in a volume, only those on which some stored cell depends
  int interiorFirst[Axes], interiorEnd[Axes]; // counted from `at`

  /// For the writer of an array that has several channels.
  __device__ __forceinline__ OverlappedTile inElements(int channels) const {
    OverlappedTile tile = *this;
    tile.firstCell *= channels, tile.endCell *= channels;
    return tile;
  }

  /// Those of a lane's N cells in a row that the tile stores, and so is the one to add to a total.
  template <int N> __device__ __forceinline__ unsigned ownCells(int row, int middle) const {
    const unsigned cells = cellsBetween<N>(this->firstCell - laneIndex() * N, this->endCell - laneIndex() * N);
    const bool isOwn = static_cast<unsigned>(row) < static_cast<unsigned>(this->rows) && middle >= firstMiddle &&
                       middle < this->middleRows;
    return opaque(isOwn ? cells : 0);
  }
};

template <int Axes> class Overlapping {
public:
  dim3 grid;
  Block block;

  /// `origin` is the element of an output at coordinates zero, to which strips are aligned.
  template <class Kernel, class T>
  SYSTOLE_OWN_COPY Overlapping(Kernel *kernel, const PassShape<Axes> &shape, int steps, const Cells<Axes> &stored,
                               const Cells<Axes> &interior, const T *origin)
      : grid(0), block(dim3(static_cast<unsigned>(shape.warps * kLanes)),
                       static_cast<size_t>(steps) * shape.stepBytes + shape.queueBytes),
        stored_(stored), interior_(interior), middleRows_(shape.middleRows), vector_(shape.vector) {
    if (stored.count() == 0)
      return;
    const Cone<Axes> halo = shape.cone.repeated(steps);
    // Nothing beyond a border that is kept matters. A side that a wall has moved in needs all of its halo.
    const Cells<Axes> needed = halo.around(stored);
    const Cells<Axes> loaded = shape.keepsBorder ? common(needed, shape.cone.around(interior)) : needed;
    const Index phase = distance(origin, nullptr) / Index{sizeof(T)};
    lanes_ = cut(halo, loaded, 0, kLanes * shape.cells, shape.vector, phase);
    meetAtSectors(phase, kSectorBytes / Index{sizeof(T)}, loaded.sides[0].end);
    if constexpr (Axes > 2)
      middle_ = cut(halo, loaded, 2, shape.warps * shape.middleRows, 1, 0);
    strips_ = blockCount(divideUp(lanes_.count, Axes > 2 ? 1 : shape.warps));
    if (Axes <= 2)
      block.threads.x = blockCount(divideUp(lanes_.count, strips_) * kLanes);
    const int resident = countResident(reinterpret_cast<const void *>(kernel));
    fits_ = resident > 0;
    const Index columns = Index{strips_} * middle_.count;
    if (Axes > 1 && fits_)
      chooseBands(shape.rows, columns * max(shape.grids, 1), resident,
                  steps * shape.warmUp + (Axes > 2 ? kRowsToStartABlock : 1));
    grid = dim3(blockCount(columns * bands_), blockCount(max(shape.grids, 0)));
  }

  /// False on a GPU with too little shared memory.
  bool fits() const { return fits_; }

  /// A block's warps lie along the middle axis if there is one. Otherwise it has one, or several side by side.
  template <bool IsSideBySide = false> __device__ __forceinline__ OverlappedTile<Axes> tile() const {
    OverlappedTile<Axes> tile = {};
    tile.warp = IsSideBySide || Axes > 2 ? warpIndex() : 0;
    const unsigned wanted = IsSideBySide ? placeOfBlock(0) * sideBySide() + tile.warp : placeOfBlock(0);
    const unsigned strip = IsSideBySide ? min(wanted, lanes_.count - 1) : wanted;
    tile.at[0] = lanes_.startOf(strip);
    tile.firstCell = lanes_.firstStored(strip, stored_.sides[0]);
    tile.endCell = strip == wanted ? lanes_.endStored(strip, stored_.sides[0]) : tile.firstCell;
    tile.columns = Axes > 2 ? tile.endCell + lanes_.after : lanes_.computed;
    tile.rows = tile.middleRows = 1;
    if constexpr (Axes > 1) {
      const Side rows = storedAt(1, placeOfBlock(1));
      tile.at[1] = rows.first;
      tile.rows = static_cast<int>(rows.end - rows.first);
    }
    if constexpr (Axes > 2) {
      const unsigned slab = placeOfBlock(2);
      const int before = tile.warp * middleRows_;
      tile.at[2] = middle_.startOf(slab) + before;
      tile.firstMiddle = middle_.firstStored(slab, stored_.sides[2]) - before;
      tile.middleRows = middle_.endStored(slab, stored_.sides[2]) - before;
      tile.columns = tile.middleRows + middle_.after > 0 ? tile.columns : 0;
    }
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      tile.interiorFirst[axis] = nearby(interior_.sides[axis].first - tile.at[axis]);
      tile.interiorEnd[axis] = nearby(interior_.sides[axis].end - tile.at[axis]);
    }
    return tile;
  }

  SYSTOLE_INLINE unsigned blocksAlong(int axis) const {
    return grid.x == 0 ? 0 : axis == 0 ? strips_ : axis == 1 ? bands_ : middle_.count;
  }
  __device__ __forceinline__ unsigned placeOfBlock(int axis) const {
    const unsigned rest = blockIdx.x / strips_;
    return axis == 0 ? blockIdx.x % strips_ : axis == 1 ? rest / middle_.count : rest % middle_.count;
  }
  /// What the blocks at this place along an axis store.
  SYSTOLE_INLINE Side storedAt(int axis, unsigned place) const {
    const Side all = stored_.sides[axis];
    if (axis == 1)
      return {all.first + all.size() * place / bands_, all.first + all.size() * (place + 1) / bands_};
    const Across &tiles = axis == 0 ? lanes_ : middle_;
    const unsigned each = axis == 0 ? sideBySide() : 1, first = place * each, last = min(first + each, tiles.count) - 1;
    return {tiles.startOf(first) + tiles.firstStored(first, all), tiles.startOf(last) + tiles.endStored(last, all)};
  }
  /// Along the lanes, the part of a stored side that cuts no aligned access.
  SYSTOLE_INLINE Side inWholeVectors(int axis, Side side) const {
    const Index mask = axis == 0 ? vector_ - 1 : 0;
    return {side.first + ((lanes_.first - side.first) & mask), side.end - ((side.end - lanes_.first) & mask)};
  }

private:
  static constexpr Index kSectorBytes = 32;
  static constexpr int kRowsToStartABlock = 6; // One with many warps has its multiprocessor to itself.

  /// Tiles along the lanes, or along the middle axis.
  struct Across {
    Index first = 0;
    int computed = 1, stride = 1, skipped = 0; // A tile stores `stride` cells, after those that it skips.
    int after = 0;                             // the halo on that side
    unsigned count = 1;

    SYSTOLE_INLINE Index startOf(unsigned tile) const { return first + Index{tile} * stride; }
    // The outermost tiles meet no other, and so need not store from or to an aligned place.
    SYSTOLE_INLINE int firstStored(unsigned tile, Side all) const {
      return tile == 0 ? static_cast<int>(all.first - first) : skipped;
    }
    SYSTOLE_INLINE int endStored(unsigned tile, Side all) const {
      return tile + 1 == count ? static_cast<int>(all.end - startOf(tile)) : skipped + stride;
    }
  };

  SYSTOLE_INLINE unsigned sideBySide() const { return Axes > 2 ? 1 : block.threads.x / kLanes; }

  /// Tiles start where `phase` plus the coordinate is a multiple of `unit`.
  static Across cut(const Cone<Axes> &halo, const Cells<Axes> &all, int axis, int computed, int unit, Index phase) {
    const auto inUnits = [&](int cells) { return static_cast<int>(divideUp(cells, unit)) * unit; };

    const Side loaded = all.sides[axis];
    Across tiles;
    tiles.first = loaded.first - ((loaded.first + phase) % unit + unit) % unit;
    tiles.computed = computed;
    tiles.skipped = inUnits(halo.before[axis]);
    tiles.stride = computed - tiles.skipped - inUnits(halo.after[axis]);
    tiles.after = halo.after[axis];
    tiles.count = blockCount(1 + divideUp(max(loaded.end - tiles.first - computed, 0), tiles.stride));
    return tiles;
  }

  /// Moves the strips back so that no two store to one sector, unless that adds a strip. The L2 cache must first read
  /// a sector that is written in part.
  void meetAtSectors(Index phase, Index sector, Index end) {
    const Index past = ((lanes_.first + lanes_.skipped + phase) % sector + sector) % sector;
    if (lanes_.count > 1 && lanes_.stride % sector == 0 && past % vector_ == 0 && past < lanes_.stride &&
        lanes_.startOf(lanes_.count - 1) + lanes_.computed - past >= end)
      lanes_.first -= past;
  }

  /// How many blocks the GPU runs at once. Without a GPU it is one, and the launch reports why.
  SYSTOLE_OWN_COPY int countResident(const void *kernel) const {
    int device = 0, blocks = 1;
    if (cudaGetDevice(&device) != cudaSuccess)
      return 1;
    const auto bytes = static_cast<int>(block.sharedBytes);
    if (bytes > 0 && cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) != cudaSuccess) {
      cudaGetLastError();
      return 0;
    }
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(block.threads.x),
                                                  block.sharedBytes);
    return max(blocks, 1) * multiprocessorCount();
  }

  /// Tall tiles warm up less often, but the last wave of them should be a full one.
  void chooseBands(int maxRows, Index columns, int resident, int warmUp) {
    constexpr int kWavesTried = 8;
    // Of a wave, while the last tiles finish. Those at the sides of a volume take longer than the others.
    constexpr double kIdleShare = Axes > 2 ? 0.5 : 0.15;
    const Index rows = stored_.sides[1 % Axes].size(), fewest = divideUp(rows, maxRows);
    double best = 0;
    const auto consider = [&](Index blocks, double rounds) {
      const Index bands = min(blocks / columns, rows);
      const double time = rounds * (static_cast<double>(rows) / static_cast<double>(max(bands, 1)) + warmUp);
      if (bands >= fewest && (best == 0 || time < best)) {
        best = time;
        bands_ = blockCount(bands);
      }
    };
    if (resident > multiprocessorCount())
      consider(resident / 2, 0.75); // Half a wave runs faster than a whole.
    const Index firstWaves = divideUp(fewest * columns, resident);
    for (Index waves = firstWaves; waves < firstWaves + kWavesTried; ++waves)
      consider(waves * resident, static_cast<double>(waves) + kIdleShare);
  }

  Cells<Axes> stored_, interior_;
  Across lanes_, middle_;
  int middleRows_, vector_;
  unsigned strips_ = 1, bands_ = 1; // of blocks
  bool fits_ = true;
};

} // namespace systole
