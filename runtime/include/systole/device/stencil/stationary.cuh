// The share-out of a small grid into tiles that stand still. A block takes one through all steps of a pass, with the
// halo that they need. There is no warming up, and no rim: see stationary_tile.cuh.
#pragma once

#include <systole/device/stencil/rim.cuh>
#include <systole/plans.h>

namespace systole {

constexpr int kStationaryThreads = 512;
/// So that the next field is aligned, whatever the types.
template <class T> SYSTOLE_INLINE constexpr T paddedCells(T cells) { return (cells + 7) / 8 * 8; }

/// Along an axis of a block.
SYSTOLE_INLINE constexpr int stationaryThreads(int axes, int axis) {
  return axes == 1 ? kStationaryThreads : axis == 0 ? kLanes : axes == 2 ? kStationaryThreads / kLanes : 4;
}

template <int Axes> struct StationaryShape {
  int cells[Axes]; // of each thread
  double cost;     // of a cell in one step, as in a Plan

  SYSTOLE_INLINE int side(int axis) const { return cells[axis] * stationaryThreads(Axes, axis); }
};

/// What a time loop's stationary tiles have in common.
template <int Axes> struct StationaryGrid {
  RimShape<Axes> reach;
  Cells<Axes> touched; // as for a Rim
  unsigned wraps;
  int margin;                  // of cells around each field of a tile, which may be read by cells that do not matter
  int firstDepth, depthStride; // Other depths would end in an array that the pass reads, and need a second copy.
  Index grids = 1;             // in a batch
};

/// Cells of such a grid, counted from its corner. In 32 bits, they take a block much less time to start.
template <int Axes> struct GridCells {
  struct Run {
    int first, end;
    SYSTOLE_INLINE bool holds(int at) const { return at >= first && at < end; }
  } sides[Axes];
};

template <int Axes> class Stationary {
public:
  dim3 grid;
  Block block;
  int steps;
  StationaryGrid<Axes> whole;
  Cone<Axes> halo;
  int strides[Axes]; // from one tile to the next
  unsigned counts[Axes];
  GridCells<Axes> all;

  template <class Kernel>
  SYSTOLE_OWN_COPY Stationary(const Call &call, Kernel *kernel, const StationaryShape<Axes> &shape,
                              const StationaryGrid<Axes> &whole, int steps)
      : Stationary(shape, whole, steps) {
    all = inGrid(whole.touched);
    // Always the same number, since other threads may be launching this kernel.
    const Index most = maxSharedBytes();
    cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(most));
    // Blocks that start early would pair up on the multiprocessors that are free first, unless each takes over half.
    const auto overHalf = static_cast<size_t>(most / 2 + kTableBytes);
    if (Index{grid.x} * grid.y > multiprocessorCount() && block.sharedBytes < overHalf)
      return;
    block.startsEarly = call.mayWait() && detail::mayStartEarly(reinterpret_cast<const void *>(kernel));
    if (block.startsEarly && block.sharedBytes < overHalf)
      block.sharedBytes = overHalf;
  }

  GridCells<Axes> inGrid(const Cells<Axes> &cells) const {
    GridCells<Axes> part;
    for (int axis = 0; axis < Axes; ++axis) {
      const Side side = common(cells, whole.touched).sides[axis];
      const Index corner = whole.touched.sides[axis].first;
      part.sides[axis] = {nearby(side.first - corner), nearby(side.end - corner)};
    }
    return part;
  }

  /// With the depth that is predicted to be best, of at most `steps`.
  static Plan plan(const StationaryShape<Axes> &shape, const StationaryGrid<Axes> &whole, Index steps) {
    constexpr int kDeepest = 255;
    Plan best = {Plan::Stationary, 0, 0, 0};
    const int multiprocessors = multiprocessorCount();
    if (whole.touched.count() <= 0 || whole.grids <= 0 || sharedBytesOf(shape, whole) > maxSharedBytes())
      return best;
    for (int depth = whole.firstDepth; depth <= min(steps, kDeepest); depth += whole.depthStride) {
      const Stationary tiles(shape, whole, depth);
      if (!tiles.fits_)
        break;
      const double cycles = tiles.cyclesOfAPass(shape, multiprocessors) / depth;
      if (best.depth == 0 || cycles < best.latency)
        best = {Plan::Stationary, 0, cycles, depth};
    }
    return best;
  }

private:
  Stationary(const StationaryShape<Axes> &shape, const StationaryGrid<Axes> &whole, int steps)
      : block(dim3(kStationaryThreads), static_cast<size_t>(sharedBytesOf(shape, whole))), steps(steps), whole(whole),
        halo(whole.reach.step.repeated(steps, whole.reach.walls.repeated(2))) {
    constexpr Index kLongest = 1 << 30, kMaxGrids = 65535;
    Index tiles = 1;
    for (int axis = 0; axis < Axes; ++axis) {
      const Index size = whole.touched.sides[axis].size(), room = shape.side(axis) - halo.width(axis);
      const bool wraps = (whole.wraps >> axis & 1) != 0;
      // The outermost tiles need no halo on their outer sides.
      const Index inner = wraps ? size : max(size - halo.width(axis), 1);
      const bool isWhole = !wraps && size <= shape.side(axis);
      const Index count = isWhole ? 1 : divideUp(inner, max(room, 1));
      fits_ &= size <= kLongest && (room > 0 || isWhole);
      // A thread's cells cross the seam once at most, and a pass each wall.
      fits_ &= !wraps || (size >= shape.cells[axis] &&
                          (whole.reach.walls.width(axis) == 0 || max(halo.before[axis], halo.after[axis]) < size));
      strides[axis] = static_cast<int>(divideUp(inner, count));
      counts[axis] = blockCount(divideUp(inner, strides[axis]));
      tiles = min(tiles * counts[axis], kLongest + 1);
    }
    fits_ &= tiles <= kLongest && whole.grids <= kMaxGrids;
    grid = dim3(blockCount(tiles), blockCount(whole.grids));
  }

  static Index sharedBytesOf(const StationaryShape<Axes> &shape, const StationaryGrid<Axes> &whole) {
    Index cells = 1, margin = 0;
    for (int axis = 0; axis < Axes; ++axis) {
      margin += whole.margin * cells;
      cells *= shape.side(axis);
    }
    return paddedCells(cells + 2 * margin) * whole.reach.cellBytes;
  }

  double cyclesOfAPass(const StationaryShape<Axes> &shape, int multiprocessors) const {
    constexpr double kToLaunch = 4500, kToStart = 2500, kToStartACell = 250, kBytesPerCycle = 30, kLanesPerCycle = 128;
    constexpr double kForEachStep = 100, kForEachInstruction = 2; // of a warp that has its scheduler to itself
    // Warps drop out as the halo shrinks, but lanes do not.
    double held = shape.side(0), computed = shape.side(0), own = shape.cells[0];
    for (int axis = 1; axis < Axes; ++axis) {
      const bool hasHalo = counts[axis] > 1 || (whole.wraps >> axis & 1) != 0;
      const double side = hasHalo ? strides[axis] + halo.width(axis) : whole.touched.sides[axis].size();
      held *= side;
      computed *= hasHalo ? side - halo.width(axis) / 2.0 : side;
      own *= shape.cells[axis];
    }
    const double step = kForEachStep + shape.cost * std::fmax(computed / kLanesPerCycle, own * kForEachInstruction);
    const auto waves = static_cast<double>(divideUp(Index{grid.x} * grid.y, multiprocessors));
    return kToLaunch +
           waves * (kToStart + kToStartACell * own + held * whole.reach.cellBytes / kBytesPerCycle + steps * step);
  }

  bool fits_ = true;
};

template <int Axes>
Plan stationaryPlan(const StationaryShape<Axes> &shape, const StationaryGrid<Axes> &whole, Index steps) {
  return Stationary<Axes>::plan(shape, whole, steps);
}

/// The first run of equal passes in `steps`, no deeper than `deepest`.
template <int Axes> Passes planPasses(Index steps, const StationaryGrid<Axes> &whole, int deepest) {
  const Index most = min(steps, deepest);
  if (most < whole.firstDepth)
    return {};
  const auto depth = static_cast<int>(most - (most - whole.firstDepth) % whole.depthStride);
  return {depth, steps / depth};
}

} // namespace systole
