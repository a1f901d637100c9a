// A fused kernel's share-out of work. Each block takes a tile with a halo wide enough for all of its stages, and so
// needs nothing from any other. Tiles at an edge are slower, and so are made shorter: the top and the bottom have a
// thin band each, and the rows between are cut into short bands, of which an inner tile takes a group.
#pragma once

#include <systole/device/tiling.cuh>

namespace systole {

struct PassShape {
  int cells, middleRows, warps; // as in TileShape
  int rows;                     // at most
  // For each time step:
  int left, right, before, after; // the halo, along the lanes and the middle axis
  int warmUp, sharedBytes;
};

enum class Place : std::uint8_t {
  Inner,   // no border is near
  Side,    // borders run along the tile, the same in all of its rows
  Anywhere // as at the top and the bottom
};

/// `at` is the warp's first cell, halo included, in the first row that the tile stores.
template <int Axes> struct OverlappedTile : Cell<Axes> {
  int rows;
  int firstMiddle, endMiddle; // the middle rows that this lane stores; none for a lane of the halo
  Place place;

  __device__ __forceinline__ bool stores(int middle) const { return middle >= firstMiddle && middle < endMiddle; }
};

template <int Axes> SYSTOLE_INLINE Cells<Axes> hull(Cells<Axes> a, const Cells<Axes> &b) {
  if (a.count() == 0 || b.count() == 0)
    return a.count() == 0 ? b : a;
  for (int axis = 0; axis < Axes; ++axis)
    a.sides[axis] = {min(a.sides[axis].first, b.sides[axis].first), max(a.sides[axis].end, b.sides[axis].end)};
  return a;
}

template <int Axes> class Overlapping {
public:
  dim3 grid;
  Block block;

  /// Covers `stored`. `origin` is the element of an output at coordinates zero, to which strips are aligned.
  template <class Kernel, class T>
  Overlapping(Kernel *kernel, const PassShape &shape, int steps, const Cells<Axes> &stored, const Cells<Axes> &interior, const T *origin)
      : block(dim3(static_cast<unsigned>(shape.warps * kLanes)), static_cast<size_t>(steps * shape.sharedBytes)), stored_(stored),
        interior_(interior), laneRows_(shape.middleRows), warmUp_(steps * shape.warmUp) {
    const auto vector = static_cast<Index>(max(min(16 / sizeof(T), static_cast<size_t>(shape.cells)), size_t{1}));
    const Index misaligned = distance(origin, nullptr) / static_cast<Index>(sizeof(T)) + stored.sides[0].first;
    stored_.sides[0].first -= (misaligned % vector + vector) % vector;
    firstLane_ = static_cast<int>(divideUp(steps * shape.left, shape.cells));
    endLane_ = kLanes - static_cast<int>(divideUp(steps * shape.right, shape.cells));
    across_[0] = {firstLane_ * shape.cells, (endLane_ - firstLane_) * shape.cells, kLanes * shape.cells, 1};
    const int middleRows = shape.warps * shape.middleRows;
    across_[1] = {steps * shape.before, middleRows - steps * (shape.before + shape.after), middleRows, 1};
    Index columns = stored.count() > 0 ? 1 : 0;
    for (int i = 0; i < kAcross; ++i)
      columns *= across_[i].count = blockCount(divideUp(stored_.sides[2 * i].size(), across_[i].stored));
    resident_ = countResident(reinterpret_cast<const void *>(kernel));
    if (Axes > 1 && columns > 0 && fits())
      chooseBands(shape, columns);
    grid = dim3(blockCount(columns * bands_));
  }

  /// False on a GPU with too little shared memory.
  bool fits() const { return resident_ > 0; }

  /// The same for a whole block. A tile that meets one of `avoided` is at an edge.
  template <class... Boxes> __device__ __forceinline__ bool findTile(OverlappedTile<Axes> &tile, const Boxes &...avoided) const {
    unsigned number = blockIdx.x;
    Cells<Axes> computed;
#pragma unroll
    for (int i = 0; i < kAcross; ++i) {
      tile.at[2 * i] = stored_.sides[2 * i].first + Index{number % across_[i].count} * across_[i].stored - across_[i].halo;
      computed.sides[2 * i] = {tile.at[2 * i], tile.at[2 * i] + across_[i].computed};
      number /= across_[i].count;
    }
    const auto cover = [&](unsigned first, unsigned end) {
      tile.rows = 1;
      if constexpr (Axes > 1) {
        tile.at[1] = bandStart(first);
        tile.rows = static_cast<int>(bandStart(end) - tile.at[1]);
        computed.sides[1] = {tile.at[1] - warmUp_, tile.at[1] + tile.rows + warmUp_};
      }
      const bool isInner = holds(interior_, computed) && !(meets(avoided, computed) || ...);
      const bool isSteady = Axes > 1 && holds(steadyRows_, computed.sides[1 % Axes]) &&
                            ((!meets(avoided, computed) || holds(avoided.sides[1 % Axes], computed.sides[1 % Axes])) && ...);
      tile.place = isInner ? Place::Inner : isSteady ? Place::Side : Place::Anywhere;
    };
    // The slowest bands start first.
    const unsigned band = Axes > 1 ? (number + bands_ - 1) % bands_ : 0, leader = (band - 1) / group_ * group_ + 1;
    const bool grouped = band > 0 && band + 1 < bands_ && (cover(leader, leader + group_), tile.place == Place::Inner);
    if (grouped && band != leader)
      return false;
    if (!grouped)
      cover(band, band + 1);

    const int before = static_cast<int>(threadIdx.x / kLanes) * laneRows_;
    if constexpr (Axes > 2)
      tile.at[2] += before;
    tile.firstMiddle = across_[1].halo - before;
    tile.endMiddle = laneIndex() >= firstLane_ && laneIndex() < endLane_ ? tile.firstMiddle + across_[1].stored : tile.firstMiddle;
    return tile.rows > 0;
  }

private:
  static constexpr int kAcross = Axes > 2 ? 2 : 1;

  /// Tiles along the lanes, or along the middle axis.
  struct Across {
    int halo, stored, computed;
    unsigned count;
  };

  __device__ __forceinline__ Index bandStart(unsigned band) const {
    if (band == 0 || band == bands_)
      return band == 0 ? stored_.sides[1 % Axes].first : stored_.sides[1 % Axes].end;
    return between_.first + between_.size() * (band - 1) / max(bands_ - 2, 1U);
  }

  __device__ __forceinline__ static bool holds(Side outer, Side inner) { return outer.first <= inner.first && inner.end <= outer.end; }
  __device__ __forceinline__ static bool holds(const Cells<Axes> &outer, const Cells<Axes> &inner) {
    bool all = true;
    for (int axis = 0; axis < Axes; ++axis)
      all &= holds(outer.sides[axis], inner.sides[axis]);
    return all;
  }
  __device__ __forceinline__ static bool meets(const Cells<Axes> &a, const Cells<Axes> &b) {
    bool all = true;
    for (int axis = 0; axis < Axes; ++axis)
      all &= a.sides[axis].first < b.sides[axis].end && b.sides[axis].first < a.sides[axis].end;
    return all;
  }

  /// How many blocks the GPU runs at once. Without a GPU it is one, and the launch reports why.
  int countResident(const void *kernel) const {
    int device = 0, multiprocessors = 1, blocks = 1;
    if (cudaGetDevice(&device) != cudaSuccess)
      return 1;
    if (block.sharedBytes > 0 && cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(block.sharedBytes)) != cudaSuccess)
      return cudaGetLastError(), 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(block.threads.x), block.sharedBytes);
    return max(blocks, 1) * multiprocessors;
  }

  /// A row of the interior that is not its first or last has neighbours in memory on every side, if it is wide enough.
  void findSteadyRows(const PassShape &shape, Index columns) {
    const Side rows = interior_.sides[1 % Axes], all = stored_.sides[1 % Axes];
    const bool isWide = interior_.sides[0].size() >= 2 * (shape.left + shape.right) + shape.cells &&
                        (Axes < 3 || interior_.sides[2 % Axes].size() >= 2 * (shape.before + shape.after) + 1);
    steadyRows_ = {rows.first + 1, isWide ? rows.end - 1 : rows.first};
    const auto thickness = [&](Index border) { return min(max(border, 0) + 1 + warmUp_, min(all.size() / 2, shape.rows)); };
    between_ = {all.first + thickness(rows.first - all.first), all.end - thickness(all.end - rows.end)};
    if (between_.size() < 4 * warmUp_ || all.size() * columns < Index{resident_} * warmUp_)
      between_ = {}; // On a small grid, the time is that of the tallest tile.
  }

  /// Tall tiles warm up less often, but the last wave of them should be a full one.
  void chooseBands(const PassShape &shape, Index columns) {
    constexpr int kMostWaves = 8;
    findSteadyRows(shape, columns);
    Index inner = 1;
    for (int i = 0; i < kAcross; ++i)
      inner *= max(Index{across_[i].count} - 2, 0);
    const Side all = stored_.sides[1 % Axes];
    group_ = Axes == 2 && between_.size() > 0 ? 4 : 2;
    const Index rows = all.size(), perGroup = inner + group_ * (columns - inner);
    const Index fewest = divideUp(rows, shape.rows), most = max((rows - 2) / group_, fewest);
    double best = 0;
    const auto consider = [&](Index blocks, double rounds) {
      const Index groups = min((blocks - columns) / perGroup, most);
      const double time = rounds * (static_cast<double>(rows) / static_cast<double>(max(groups, 1)) + warmUp_);
      if (groups >= fewest && (best == 0 || time < best))
        best = time, bands_ = blockCount(group_ * groups + 2);
    };
    // The last tiles to finish leave the GPU part idle for a share of their time. Half a wave runs faster than a whole.
    consider(resident_ / 2, 0.9);
    const Index firstWaves = divideUp(columns + fewest * perGroup, resident_);
    for (Index waves = firstWaves; waves < firstWaves + kMostWaves; ++waves)
      consider(waves * resident_, static_cast<double>(waves) + 0.4);
    if (between_.size() == 0)
      between_ = {all.first + rows / bands_, all.end - rows / bands_};
  }

  Cells<Axes> stored_, interior_;
  Across across_[2];
  int laneRows_, warmUp_, firstLane_, endLane_, resident_;
  Side steadyRows_ = {}, between_ = {}; // the latter lies between the top band and the bottom one
  unsigned bands_ = 1, group_ = 1;
};

} // namespace systole
