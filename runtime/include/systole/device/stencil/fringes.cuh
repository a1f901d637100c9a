// A pipeline that updates a field in place, although cells read their neighbours' old values. Within a tile that is
// safe, since the march stores a row only after it has loaded it. The fringes of a tile are the cells that other blocks
// read too. They go to a second array, as does all that the rim stores, and a third kernel copies them home.
#pragma once

#include <systole/device/stencil/overlapping.cuh>

namespace systole {

/// The part of a warp's tile that is no fringe, counted from its corner.
template <int Axes> struct Core {
  int first[Axes], end[Axes];
};

template <int Axes> class Fringes {
public:
  dim3 grid, block = kThreads; // of the kernel that copies them

  /// No tile or patch reads further than `reach` from what it stores, which all lies in `written`.
  Fringes(const Overlapping<Axes> &tiling, const Cone<Axes> &reach, const Cells<Axes> &written)
      : tiling_(tiling), reach_(reach), written_(written) {
    Index blocks = 0;
    for (int axis = 0; axis < Axes; ++axis) {
      const unsigned last = tiling.blocksAlong(axis);
      Index largest = 0; // The gaps between tiles are all alike, or narrower.
      for (const unsigned gap : {0U, min(1U, last), last})
        largest = max(largest, gapAt(axis, gap).count());
      blocksInGap_[axis] = blockCount(last > 0 || axis == 0 ? divideUp(largest, kThreads * kCellsForEach) : 0);
      blocks += Index{blocksInGap_[axis]} * (last + 1);
    }
    grid = dim3(blockCount(blocks));
  }

  __device__ __forceinline__ Core<Axes> coreOf(const OverlappedTile<Axes> &tile) const {
    Core<Axes> core;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const Side side = coreAt(axis, tiling_.placeOfBlock(axis));
      core.first[axis] = nearby(side.first - tile.at[axis]);
      core.end[axis] = nearby(side.end - tile.at[axis]);
    }
    return core;
  }

  /// Copies this block's share of the fringes among `cells`.
  template <class T>
  __device__ __forceinline__ void copy(const T *__restrict__ from, T *__restrict__ to, const Cell<Axes> &strides,
                                       const Cells<Axes> &cells) const {
    unsigned number = blockIdx.x;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const unsigned blocks = blocksInGap_[axis], all = blocks * (tiling_.blocksAlong(axis) + 1);
      if (number >= all) {
        number -= all;
        continue;
      }
      // Neighbouring blocks take the same rows.
      const unsigned gaps = all / blocks;
      const Cells<Axes> gap = common(gapAt(axis, number % gaps), cells);
#pragma unroll 4
      for (Index i = Index{number / gaps} * kThreads + threadIdx.x; i < gap.count(); i += Index{blocks} * kThreads) {
        const Index element = offsetOf(gap[i], strides);
        to[element] = from[element];
      }
      return;
    }
  }

private:
  static constexpr int kThreads = 256, kCellsForEach = 4;

  SYSTOLE_INLINE Side coreAt(int axis, unsigned place) const {
    const Side stored = tiling_.storedAt(axis, place);
    const Side core =
        tiling_.inWholeVectors(axis, {stored.first + reach_.after[axis], stored.end - reach_.before[axis]});
    return core.size() > 0 ? core : Side{stored.first, stored.first};
  }

  /// What lies before the cores at this place along an axis, and after those at the last.
  SYSTOLE_INLINE Cells<Axes> gapAt(int axis, unsigned place) const {
    Cells<Axes> gap = written_;
    if (place > 0)
      gap.sides[axis].first = coreAt(axis, place - 1).end;
    if (place < tiling_.blocksAlong(axis))
      gap.sides[axis].end = coreAt(axis, place).first;
    return gap;
  }

  Overlapping<Axes> tiling_;
  Cone<Axes> reach_;
  Cells<Axes> written_;
  unsigned blocksInGap_[Axes];
};

/// Where a TileWriter's cells go, if none is in a fringe.
struct NoFringes {
  template <class T> __device__ __forceinline__ void start(T *, T *, bool) {}
  template <class T> __device__ __forceinline__ T *placeFor(T *row, int, int) const { return row; }
  __device__ __forceinline__ void advance(Index) {}
};

/// The same for a field that has fringes. A lane has N cells in each of its middle rows.
template <class T, int N, int Axes> class Aside {
public:
  /// `first` is the second array's counterpart of the writer's.
  __device__ __forceinline__ Aside(T *first, const Core<Axes> &core) : row_(first), core_(core) {}

  /// The lane starts at `mine`. If it `isStaged`, it has every 32nd cell.
  __device__ __forceinline__ void start(const T *first, const T *mine, bool isStaged) {
    const int lane = static_cast<int>(mine - first), step = isStaged ? kLanes : 1;
    row_ += lane;
    cells_ = cellsBetween<N>((core_.first[0] - lane + step - 1) / step, (core_.end[0] - lane + step - 1) / step);
  }

  __device__ __forceinline__ T *placeFor(T *row, int middle, int cell) const {
    bool isInCore = (cells_ >> cell & 1) != 0;
    if constexpr (Axes > 1)
      isInCore &= number_ >= core_.first[1] && number_ < core_.end[1];
    if constexpr (Axes > 2)
      isInCore &= middle >= core_.first[2] && middle < core_.end[2];
    return isInCore ? row : row_;
  }

  __device__ __forceinline__ void advance(Index stride) {
    row_ += stride;
    ++number_;
  }

private:
  T *row_;
  Core<Axes> core_;
  unsigned cells_ = 0; // those in the core's columns
  int number_ = 0;     // of the row
};

} // namespace systole
