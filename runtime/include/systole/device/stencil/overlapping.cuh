// A fused kernel's share-out of work. Each block takes a tile with a halo wide enough for all of its stages, and so
// needs nothing from any other. Tiles at an edge are slower, and so are made shorter: the top and the bottom have a
// thin band each, and between them the columns of tiles at the sides are cut more often than the inner ones.
#pragma once

#include <systole/device/common/tiling.cuh>

namespace systole {

struct PassShape {
  int cells, middleRows, warps; // as in TileShape
  int rows;                     // at most
  int queueBytes;
  // For each time step:
  int left, right, before, after; // the halo, along the lanes and the middle axis
  int margin;                     // the rows beyond its own that a tile depends on, or could trip over
  int warmUp, sharedBytes;
};

enum class Place : std::uint8_t {
  Inner,   // no border is near
  Side,    // borders are the same in all of its rows
  Anywhere // as at the top and the bottom
};

/// `at` is the warp's first cell, halo included, in the first row that the tile stores.
template <int Axes> struct OverlappedTile : Cell<Axes> {
  int rows, warp;
  int firstMiddle, endMiddle; // the middle rows that this lane stores; none for a lane of the halo
  bool matters;               // whether any stored cell depends on this lane's
  Place place;

  __device__ __forceinline__ bool stores(int middle) const { return middle >= firstMiddle && middle < endMiddle; }
};

/// The depth of the next pass, out of `depths`, which fall, so that the fewest passes and single sweeps remain. Zero
/// if only those do. A grid of few `cells` stays in the L2 cache, where halos cost more than passes: it goes half as
/// deep.
inline int nextDepth(Index stepsLeft, std::initializer_list<int> depths, Index cells) {
  constexpr Index kMaxCachedCells = 1 << 22;
  constexpr int kHorizon = 256;
  const int deepest = *depths.begin(), limit = cells <= kMaxCachedCells && deepest > 8 ? deepest / 2 + 1 : deepest;
  const auto usable = [&](int depth, Index steps) { return depth <= min(steps, limit); };
  for (const int depth : depths)
    if (stepsLeft > kHorizon && usable(depth, stepsLeft))
      return depth;
  int passes[kHorizon + 1] = {0}, choice = 0;
  for (int steps = 1; steps <= stepsLeft; ++steps) {
    passes[steps] = steps, choice = 0;
    for (const int depth : depths)
      if (usable(depth, steps) && (choice == 0 || passes[steps - depth] + 1 < passes[steps]))
        passes[steps] = passes[steps - depth] + 1, choice = depth;
  }
  return choice;
}

template <int Axes> class Overlapping {
public:
  dim3 grid;
  Block block;

  /// Covers `stored`, out of what any stage has `computed`. `origin` is the element of an output at coordinates zero,
  /// to which strips are aligned.
  template <class Kernel, class T>
  SYSTOLE_OWN_COPY Overlapping(Kernel *kernel, const PassShape &shape, int steps, const Cells<Axes> &stored,
                               const Cells<Axes> &computed, const Cells<Axes> &interior, const T *origin)
      : block(dim3(static_cast<unsigned>(shape.warps * kLanes)),
              static_cast<size_t>(steps) * shape.sharedBytes + shape.queueBytes),
        stored_(stored), interior_(interior), margin_(steps * shape.margin) {
    const auto vector = static_cast<Index>(min(16 / sizeof(T), static_cast<size_t>(shape.cells)));
    const Index misaligned = distance(origin, nullptr) / static_cast<Index>(sizeof(T)) + stored.sides[0].first;
    stored_.sides[0].first -= (misaligned % vector + vector) % vector;
    const auto inLanes = [&](int cells) { return static_cast<int>(divideUp(cells, shape.cells)) * shape.cells; };
    lanes_ = {shape.cells, kLanes * shape.cells, inLanes(steps * shape.left), inLanes(steps * shape.right)};
    cut(lanes_, 0, {computed.sides[0].first - shape.left, computed.sides[0].end + shape.right}, vector);
    if constexpr (Axes > 2) {
      middle_ = {shape.middleRows, shape.warps * shape.middleRows, steps * shape.before, steps * shape.after};
      cut(middle_, 2, {computed.sides[2].first - shape.before, computed.sides[2].end + shape.after}, 1);
    }
    resident_ = countResident(reinterpret_cast<const void *>(kernel));

    const Index columns = stored.count() > 0 ? Index{lanes_.count} * middle_.count : 0;
    if (Axes > 1 && columns > 0 && fits())
      chooseBands(shape, columns, steps * shape.warmUp + (Axes > 2 ? kRowsToStartABlock : 1));
    grid = dim3(blockCount(Axes > 1 && columns > 0 ? 2 * columns + Index{bands_} * tilesInBand() : columns));
  }

  /// False on a GPU with too little shared memory.
  bool fits() const { return resident_ > 0; }

  /// The same for a whole block. A tile that meets one of `avoided` is at an edge.
  template <class... Boxes>
  __device__ __forceinline__ bool findTile(OverlappedTile<Axes> &tile, const Boxes &...avoided) const {
    const Slot slot = Axes > 1 ? slotOf(blockIdx.x) : Slot{blockIdx.x, 0, {0, 1}};
    Cells<Axes> computed;
    computed.sides[0] = lanes_.sideOf(slot.lanes);
    if constexpr (Axes > 1)
      computed.sides[1] = {slot.rows.first - margin_, slot.rows.end + margin_};
    if constexpr (Axes > 2)
      computed.sides[2] = middle_.sideOf(slot.middle);
    const Side &rows = computed.sides[1 % Axes];
    if (interior_.holds(computed) && !(avoided.meets(computed) || ...))
      tile.place = Place::Inner;
    else if (Axes > 1 && steadyRows_.holds(rows) &&
             ((!avoided.meets(computed) || avoided.sides[1 % Axes].holds(rows)) && ...))
      tile.place = Place::Side;
    else
      tile.place = Place::Anywhere;

    tile.warp = Axes > 2 ? warpIndex() : 0;
    const int before = tile.warp * middle_.perLane;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      tile.at[axis] = axis == 1 ? slot.rows.first : computed.sides[axis].first + (axis == 2 ? before : 0);
    tile.rows = static_cast<int>(slot.rows.size());
    const int mine = laneIndex() * lanes_.perLane;
    const bool stores = mine >= lanes_.firstStored(slot.lanes) && mine < lanes_.endStored(slot.lanes);
    tile.firstMiddle = middle_.firstStored(slot.middle) - before;
    tile.endMiddle = stores ? middle_.endStored(slot.middle) - before : tile.firstMiddle;
    tile.matters = tile.at[0] + mine < lanes_.end && (Axes < 3 || tile.at[2 % Axes] < middle_.end);
    return tile.rows > 0;
  }

private:
  static constexpr int kRowsToStartABlock = 6; // One with many warps has its multiprocessor to itself.

  /// Tiles along the lanes, or along the middle axis.
  struct Across {
    int perLane = 1, computed = 1, before = 0, after = 0; // the last two are the halo
    Index first = 0, end = 1;                             // of the cells that matter
    unsigned count = 1, firstInner = 0, inner = 1;

    SYSTOLE_INLINE int stored() const { return computed - before - after; }
    SYSTOLE_INLINE Side sideOf(unsigned number) const {
      return {first + Index{number} * stored(), first + Index{number} * stored() + computed};
    }
    // The outermost tiles have all that matters on their outer sides.
    SYSTOLE_INLINE int firstStored(unsigned number) const { return number == 0 ? 0 : before; }
    SYSTOLE_INLINE int endStored(unsigned number) const { return computed - (number + 1 == count ? 0 : after); }
    __device__ __forceinline__ unsigned outer(unsigned number) const {
      return number + (number < firstInner ? 0 : inner);
    }
  };

  struct Slot {
    unsigned lanes, middle;
    Side rows;
  };

  /// Nothing outside `read` matters, so the halo need not reach there. Tiles start in steps of `unit` from what is
  /// stored.
  void cut(Across &tiles, int axis, Side read, Index unit) const {
    const Side all = stored_.sides[axis], inside = interior_.sides[axis];
    const int stored = tiles.stored();
    tiles.end = min(all.end + tiles.after, read.end);
    const auto countFrom = [&](Index first) {
      return 1 + divideUp(max(tiles.end - first - tiles.computed, 0), stored);
    };
    // With the whole halo, the stores are aligned best.
    const Index usual = all.first - tiles.before;
    const Index latest = max(usual, all.first - divideUp(max(all.first - read.first, 0), unit) * unit);
    tiles.first = countFrom(latest) < countFrom(usual) ? latest : usual;
    const Index count = countFrom(tiles.first);
    const Index first = min(divideUp(max(inside.first - tiles.first, 0), stored), count);
    const Index end = min(max(inside.end - tiles.first - tiles.computed + stored, 0) / stored, count);
    tiles.count = blockCount(count), tiles.firstInner = blockCount(first);
    tiles.inner = blockCount(max(end - first, 0));
  }

  SYSTOLE_INLINE Index tilesInBand() const {
    const Index inner = Index{lanes_.inner} * middle_.inner;
    return inner + cuts_ * (Index{lanes_.count} * middle_.count - inner);
  }

  /// In each band, the sides come before the inner tiles. The top and the bottom come last, and fill the gaps.
  __device__ __forceinline__ Slot slotOf(unsigned number) const {
    const unsigned columns = lanes_.count * middle_.count, outer = columns - lanes_.inner * middle_.inner;
    const Side all = stored_.sides[1 % Axes];
    const auto tiles = static_cast<unsigned>(tilesInBand());
    const unsigned band = number / tiles;
    if (const unsigned thin = number - bands_ * tiles; band >= bands_)
      return {thin % lanes_.count, thin % columns / lanes_.count,
              thin < columns ? Side{all.first, between_.first} : Side{between_.end, all.end}};
    number %= tiles;
    const bool isOuter = number < outer * cuts_;
    const unsigned first = band * cuts_ + (isOuter ? number / outer : 0), end = first + (isOuter ? 1 : cuts_);
    const Side rows = {between_.first + between_.size() * first / (Index{bands_} * cuts_),
                       between_.first + between_.size() * end / (Index{bands_} * cuts_)};
    if (!isOuter) {
      number -= outer * cuts_;
      return {lanes_.firstInner + number % lanes_.inner, middle_.firstInner + number / lanes_.inner, rows};
    }
    const unsigned whole = lanes_.count * (middle_.count - middle_.inner), ends = lanes_.count - lanes_.inner;
    number %= outer;
    if (number < whole)
      return {number % lanes_.count, middle_.outer(number / lanes_.count), rows};
    return {lanes_.outer((number - whole) % ends), middle_.firstInner + (number - whole) / ends, rows};
  }

  /// How many blocks the GPU runs at once. Without a GPU it is one, and the launch reports why.
  SYSTOLE_OWN_COPY int countResident(const void *kernel) const {
    int device = 0, multiprocessors = 1, blocks = 1;
    if (cudaGetDevice(&device) != cudaSuccess)
      return 1;
    const auto bytes = static_cast<int>(block.sharedBytes);
    if (bytes > 0 && cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) != cudaSuccess)
      return cudaGetLastError(), 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(block.threads.x),
                                                  block.sharedBytes);
    return max(blocks, 1) * multiprocessors;
  }

  /// Tall tiles warm up less often, but the last wave of them should be a full one.
  void chooseBands(const PassShape &shape, Index columns, int warmUp) {
    constexpr int kMaxWaves = 8;
    const Side all = stored_.sides[1 % Axes], inside = interior_.sides[1 % Axes];
    // Then no lane meets the border on both sides.
    if (interior_.sides[0].size() >= shape.cells && (Axes < 3 || interior_.sides[2 % Axes].size() >= shape.middleRows))
      steadyRows_ = inside;
    // On a small image, the time is that of the slowest tile, so the top and the bottom are a single row.
    const bool isSmall = Axes == 2 && all.size() * columns < Index{resident_} * warmUp * 3;
    const auto thickness = [&](Index border) {
      return min(isSmall ? 1 : min(max(border, 0) + margin_, shape.rows), all.size() / 2);
    };
    between_ = {all.first + thickness(inside.first - all.first), all.end - thickness(all.end - inside.end)};
    cuts_ = Axes > 2 ? 1 : 3;

    const Index rows = max(between_.size(), 1), fewest = divideUp(rows, shape.rows);
    double best = 0;
    const auto consider = [&](Index blocks, double rounds) {
      const Index bands = min((blocks - (rounds < 2 ? 2 : Axes > 2 ? 0 : 1) * columns) / tilesInBand(), rows);
      const double time = rounds * (static_cast<double>(rows) / static_cast<double>(max(bands, 1)) + warmUp);
      if (bands >= fewest && (best == 0 || time < best))
        best = time, bands_ = blockCount(bands);
    };
    consider(resident_ / 2, 0.75); // Half a wave runs faster than a whole.
    const Index firstWaves = divideUp((Axes > 2 ? 0 : 2) * columns + fewest * tilesInBand(), resident_);
    // The last tiles to finish leave the GPU part idle for a share of their time.
    for (Index waves = firstWaves; waves < firstWaves + kMaxWaves; ++waves)
      consider(waves * resident_, static_cast<double>(waves) + 0.15);
  }

  Cells<Axes> stored_, interior_;
  Across lanes_, middle_;
  Side steadyRows_ = {}, between_ = {}; // the latter lies between the top band and the bottom one
  int margin_, resident_;
  unsigned bands_ = 1, cuts_ = 1;
};

} // namespace systole
