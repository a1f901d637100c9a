// The share-out of a rim: two slabs for each axis around what the march stores, and the holes in that, be they boxes or
// the entries of lists. Each is cut into patches of one size, and a block takes a patch.
#pragma once

#include <systole/device/common/early_start.cuh>
#include <systole/device/common/shared.cuh>
#include <systole/device/stencil/patch.cuh>

namespace systole {

/// Patches that are too large for any GPU's shared memory lie in a Workspace.
template <int Axes, unsigned Wraps = 0, bool IsShared = true> class Rim {
public:
  using Part = Patch<Axes, Wraps, IsShared>;

  dim3 grid;
  Block block;
  int steps;

  /// It stores the cells of `written` that the march does not. The statements touch no cell outside `touched`, which
  /// is one period along an axis that wraps.
  template <class Kernel>
  SYSTOLE_OWN_COPY Rim(Kernel *kernel, const RimShape<Axes> &shape, int steps, const Partition<Axes> &partition,
                       const Cells<Axes> &written, const Cells<Axes> &touched,
                       std::initializer_list<List<Axes>> lists = {})
      : steps(steps), shape_(shape), halo_(shape.step.repeated(steps, shape.walls.repeated(2))), grid_(touched),
        marched_(partition.marched) {
    for (int axis = 0; axis < Axes; ++axis) // A pass may then cross each wall only once.
      fits_ &= !Part::wraps(axis) || shape.walls.width(axis) == 0 ||
               max(halo_.before[axis], halo_.after[axis]) < touched.sides[axis].size();
    listSlabs(partition, written);
    if (lists.size() > 0)
      addHoles(lists);

    Index allCells = 0, patches = 0, maxCells = 0;
    for (int i = 0; i < count_; ++i)
      allCells += wholeOf(slabs_[i]).count() * slabs_[i].copies;
    const Index maxBytes = IsShared ? maxSharedBytes() : kMaxWorkspaceBytes;
    const Index limit = (maxBytes - shape.fields * Part::kAlignment) / shape.cellBytes;
    const Index wanted = min(kWantedBytes / shape.cellBytes, allCells * partition.grids / multiprocessorCount());
    for (int i = 0; i < count_; ++i) {
      slabs_[i].firstPatch = blockCount(patches);
      maxCells = max(maxCells, cut(slabs_[i], min(wanted, limit), limit));
      patches += countPatches(slabs_[i]) * slabs_[i].copies;
    }
    fits_ &= maxCells <= limit || !IsShared;
    patchBytes_ =
        divideUp(maxCells * shape.cellBytes, Part::kAlignment) * Part::kAlignment + shape.fields * Part::kAlignment;
    const int threads = maxCells * shape.cellBytes > kWantedBytes || patches * partition.grids <= multiprocessorCount()
                            ? maxPatchThreads(shape.fields)
                            : kUsualThreads;
    for (int i = 0; i < count_; ++i)
      arrange(slabs_[i], threads);
    grid = dim3(blockCount(patches), blockCount(max(partition.grids, 0)));
    block = Block(dim3(static_cast<unsigned>(threads)), IsShared ? static_cast<size_t>(patchBytes_) : 0);
    // Always the same number, since other threads may be launching this kernel.
    if (IsShared && fits_ && patchBytes_ + kTableBytes > kSureBytes)
      cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                           static_cast<int>(maxBytes));
  }

  /// For a rim that reads nothing which the march stores. Unless it has holes, it then fills the march's last wave.
  template <class Kernel> SYSTOLE_OWN_COPY void startBesideMarch(Call &call, Kernel *kernel) {
    block.startsEarly = marched_.count() > 0 && !hasHoles_ && call.mayWait() &&
                        detail::mayStartEarly(reinterpret_cast<const void *>(kernel));
  }

  bool fits() const { return fits_; }
  Index workspaceBytes() const { return patchBytes_ * grid.x * grid.y; }

  /// Whether this block's patch has cells. The hole of an entry may not. `lowestStep` is among those of the pass.
  __device__ __forceinline__ bool hasPatch(Index lowestStep) const {
    Hole hole;
    return storedBy(slabOfBlock(), lowestStep, hole).count() > 0;
  }

  __device__ __forceinline__ Part patch(unsigned char *workspace = nullptr) const {
    return patchFor(boxOfBlock(slabOfBlock()), workspace);
  }
  /// The same, if there are lists.
  __device__ __forceinline__ Part patchFrom(Index lowestStep, unsigned char *workspace = nullptr) const {
    Hole hole;
    Part part = patchFor(storedBy(slabOfBlock(), lowestStep, hole), workspace);
    part.hole = hole;
    return part;
  }

private:
  struct Slab;

  __device__ __forceinline__ const Slab &slabOfBlock() const {
    int number = 0;
    while (number + 1 < count_ && blockIdx.x >= slabs_[number + 1].firstPatch)
      ++number;
    return slabs_[number];
  }

  /// `copy` gets which of the slab's copies the box is in.
  __device__ __forceinline__ Cells<Axes> boxOfBlock(const Slab &slab, unsigned *copy = nullptr) const {
    unsigned rest = blockIdx.x - slab.firstPatch;
    Cells<Axes> box;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const Index first = slab.cells.sides[axis].first + Index{rest % slab.counts[axis]} * slab.sizes[axis];
      box.sides[axis] = {first, min(first + slab.sizes[axis], slab.cells.sides[axis].end)};
      rest /= slab.counts[axis];
    }
    if (copy)
      *copy = rest;
    return box;
  }

  __device__ __forceinline__ Cells<Axes> storedBy(const Slab &slab, Index lowestStep, Hole &hole) const {
    unsigned copy = 0;
    Cells<Axes> box = boxOfBlock(slab, &copy);
    hole.isHole = slab.list >= 0 || common(box, marched_).count() > 0;
    if (slab.list < 0)
      return box;
    const List<Axes> &list = lists_[slab.list];
    hole.table = list.table;
    hole.entry = copy % list.shape.entries;
    const Index step = lowestStep + copy / list.shape.entries;
    const Cell<Axes> cell = list.at(hole.entry, step).cell;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      box.sides[axis] = {box.sides[axis].first + cell.at[axis], box.sides[axis].end + cell.at[axis]};
    return list.arrives(hole.entry, step, lowestStep) ? common(box, marched_) : Cells<Axes>{};
  }

  __device__ __forceinline__ Part patchFor(const Cells<Axes> &stored, unsigned char *workspace) const {
    const Slab &slab = slabOfBlock();
    return {shape_,
            steps,
            grid_,
            heldFor(stored),
            stored,
            slab.order,
            slab.inArrays,
            IsShared ? sharedMemory() : workspace + patchBytes_ * (Index{blockIdx.y} * gridDim.x + blockIdx.x)};
  }

  static constexpr int kMaxLists = 4;
  static constexpr Index kWantedBytes = 48 << 10; // So that some blocks compute while others load.
  static constexpr int kUsualThreads = 256;       // More would spend their time on finding their cells.
  static constexpr Index kMaxWorkspaceBytes = 64 << 20;

  struct Slab {
    Cells<Axes> cells;
    int sizes[Axes]; // of what a patch stores
    unsigned counts[Axes], firstPatch;
    AxisOrder order, inArrays;
    int list = -1; // Otherwise `cells` count from that of an entry, and there is a copy for each.
    Index copies = 1;
  };

  void add(const Cells<Axes> &cells) {
    if (cells.count() > 0)
      slabs_[count_++].cells = cells;
  }

  /// Those across the lanes' axis come last, and so are the smallest: their rows are too short to load well.
  void listSlabs(const Partition<Axes> &partition, Cells<Axes> rest) {
    if (partition.marched.count() == 0)
      return add(rest);
    for (int axis = Axes - 1; axis >= 0; --axis) {
      const Side whole = rest.sides[axis], inner = partition.marched.sides[axis];
      for (const Side side : {Side{whole.first, inner.first}, Side{inner.end, whole.end}}) {
        rest.sides[axis] = side;
        add(rest);
      }
      rest.sides[axis] = inner;
    }
    for (const Cells<Axes> &hole : partition.holes) {
      hasHoles_ |= hole.count() > 0;
      add(hole);
    }
  }

  /// Unless they are few, holes must cost less than half of the grid. Each patch also looks through all sources.
  void addHoles(std::initializer_list<List<Axes>> lists) {
    constexpr Index kFewEntries = 64, kCellsForASource = 4, kCellsForEach = 4096; // multiprocessor, in a small grid
    Index entries = 0, held = 0, patches = multiprocessorCount(), looking = 0;
    for (const List<Axes> &list : lists) {
      Cells<Axes> hole;
      for (Side &side : hole.sides)
        side = {0, 1};
      if (list.shape.stores)
        hole = shape_.step.repeated(steps, shape_.walls).reaching(list.shape.spread.around(hole));
      const Index copies = marched_.count() > 0 ? list.shape.entries * (list.shape.moves ? steps : 1) : 0;
      entries += list.shape.entries;
      held += copies * halo_.around(hole).count();
      patches += copies;
      looking += list.shape.stores ? list.shape.entries * kCellsForASource : 0;
      if (copies == 0)
        continue;
      lists_[listCount_] = list;
      add(hole);
      slabs_[count_ - 1].list = listCount_++;
      slabs_[count_ - 1].copies = copies;
    }
    fits_ &= entries <= kFewEntries ||
             2 * (held + patches * looking) <= max(marched_.count(), kCellsForEach * multiprocessorCount());
  }

  /// All that its patches hold, wherever it lies.
  Cells<Axes> wholeOf(const Slab &slab) const { return slab.list < 0 ? heldFor(slab.cells) : halo_.around(slab.cells); }

  SYSTOLE_INLINE Cells<Axes> heldFor(const Cells<Axes> &stored) const {
    Cells<Axes> held = halo_.around(stored);
    const Cells<Axes> clipped = common(held, grid_);
    for (int axis = 0; axis < Axes; ++axis)
      held.sides[axis] = Part::wraps(axis) ? held.sides[axis] : clipped.sides[axis];
    return held;
  }

  /// Doubles the side with the largest share of halo, while the patch stays under `wanted` cells, or under `limit` as
  /// long as that share is over a half. Returns how many cells a patch holds at most.
  Index cut(Slab &slab, Index wanted, Index limit) const {
    const Cells<Axes> whole = wholeOf(slab);
    Index sides[Axes];
    for (int axis = 0; axis < Axes; ++axis)
      sides[axis] = min(halo_.width(axis) + 1, whole.sides[axis].size());
    const auto cellsIn = [&] { // Any side may turn out to be the padded one.
      Index cells = 1, shortest = sides[0];
      for (const Index side : sides) {
        cells *= side;
        shortest = min(shortest, side);
      }
      return cells + cells / (Axes == 1 ? sides[0] : shortest);
    };
    for (;;) {
      int worst = -1;
      for (int axis = 0; axis < Axes; ++axis)
        if (sides[axis] < whole.sides[axis].size() &&
            (worst < 0 || (halo_.width(axis) + 1) * sides[worst] > (halo_.width(worst) + 1) * sides[axis]))
          worst = axis;
      if (worst < 0)
        break;
      const Index before = sides[worst];
      const bool isWasteful = before < max(2 * halo_.width(worst), kShortestSide);
      sides[worst] = min(Index{1} << log2Of(before + 1), whole.sides[worst].size());
      if (cellsIn() > (isWasteful ? limit : wanted)) {
        sides[worst] = before;
        break;
      }
    }
    for (int axis = 0; axis < Axes; ++axis) {
      const Index size = slab.cells.sides[axis].size();
      const Index count = sides[axis] == whole.sides[axis].size() ? 1 : divideUp(size, sides[axis] - halo_.width(axis));
      slab.sizes[axis] = static_cast<int>(divideUp(size, count));
      slab.counts[axis] = blockCount(divideUp(size, slab.sizes[axis]));
    }
    return cellsIn();
  }
  static constexpr int kShortestSide = Axes == 1 ? 256 : Axes == 2 ? 32 : 8;

  /// Rounded up.
  static int log2Of(Index count) {
    int bits = 0;
    while (Index{1} << bits < count)
      ++bits;
    return bits;
  }

  static Index countPatches(const Slab &slab) {
    Index patches = 1;
    for (const unsigned count : slab.counts)
      patches *= count;
    return patches;
  }

  /// Lanes lie along the longest side, but along the arrays' rows while they load and store.
  void arrange(Slab &slab, int threads) const {
    const Cells<Axes> whole = wholeOf(slab);
    const auto sideOf = [&](int axis) { return min(slab.sizes[axis] + halo_.width(axis), whole.sides[axis].size()); };
    const auto longestBut = [&](int taken) {
      int longest = -1;
      for (int axis = 0; axis < Axes; ++axis)
        if (axis != taken && (longest < 0 || log2Of(sideOf(axis)) > log2Of(sideOf(longest))))
          longest = axis;
      return longest;
    };
    const auto orderFrom = [&](int fast) {
      return AxisOrder{fast, longestBut(fast), log2Of(Axes == 1 ? threads : min(sideOf(fast), threads))};
    };
    slab.inArrays = orderFrom(0);
    slab.order = shape_.readsArrays ? slab.inArrays : orderFrom(longestBut(-1));
  }

  RimShape<Axes> shape_;
  Cone<Axes> halo_;
  Cells<Axes> grid_, marched_;
  Slab slabs_[2 * Axes + Partition<Axes>::kMaxHoles + kMaxLists] = {};
  List<Axes> lists_[kMaxLists] = {};
  Index patchBytes_;
  int count_ = 0, listCount_ = 0;
  bool fits_ = true, hasHoles_ = false;
};

} // namespace systole
