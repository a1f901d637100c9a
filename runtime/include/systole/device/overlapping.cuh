// A fused kernel's share-out of work. Each block takes a tile with a halo wide enough for all of its stages, and so
// needs nothing from any other. A tile at an edge is about half as fast as one that is not, so the rows are cut into
// half bands: the first and the last stand alone, and each pair between them is one tile if that is clear of edges.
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

/// `at` is the warp's first cell, halo included, in the first row that the tile stores.
template <int Axes> struct OverlappedTile : Cell<Axes> {
  int rows;
  int firstMiddle, endMiddle; // the middle rows that this lane stores; none for a lane of the halo
  bool isEdge;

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
    grid = dim3(blockCount(columns * halves_));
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
        const Side all = stored_.sides[1];
        tile.at[1] = all.first + all.size() * first / halves_;
        tile.rows = static_cast<int>(all.first + all.size() * end / halves_ - tile.at[1]);
        computed.sides[1] = {tile.at[1] - warmUp_, tile.at[1] + tile.rows + warmUp_};
      }
      tile.isEdge = !holds(interior_, computed) || (meets(avoided, computed) || ...);
    };
    const unsigned pair = (number + 1) / 2 * 2 - 1;
    const bool paired = number > 0 && pair + 2 < halves_ && (cover(pair, pair + 2), !tile.isEdge);
    if (paired && number != pair)
      return false;
    if (!paired)
      cover(number, number + 1);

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

  __device__ __forceinline__ static bool holds(const Cells<Axes> &outer, const Cells<Axes> &inner) {
    bool all = true;
    for (int axis = 0; axis < Axes; ++axis)
      all &= outer.sides[axis].first <= inner.sides[axis].first && inner.sides[axis].end <= outer.sides[axis].end;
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

  /// Tall tiles warm up less often, but the last wave of them should be a full one.
  void chooseBands(const PassShape &shape, Index columns) {
    constexpr int kMostWaves = 8;
    Index inner = 1;
    for (int i = 0; i < kAcross; ++i)
      inner *= max(Index{across_[i].count} - 2, 0);
    const Index rows = stored_.sides[1 % Axes].size(), perPair = 2 * columns - inner;
    const Index fewest = max(divideUp(rows, shape.rows) - 1, 0), most = max((rows - 2) / 2, fewest);
    const Index firstWaves = divideUp(2 * columns + fewest * perPair, resident_);
    double best = 0;
    for (Index waves = firstWaves; waves < firstWaves + kMostWaves; ++waves) {
      const Index pairs = min((waves * resident_ - 2 * columns) / perPair, most);
      const double time = static_cast<double>(waves) * (static_cast<double>(rows) / static_cast<double>(pairs + 1) + 1.5 * warmUp_);
      if (best == 0 || time < best)
        best = time, halves_ = blockCount(2 * pairs + 2);
    }
  }

  Cells<Axes> stored_, interior_;
  Across across_[2];
  int laneRows_, warmUp_, firstLane_, endLane_, resident_;
  unsigned halves_ = 1;
};

} // namespace systole
