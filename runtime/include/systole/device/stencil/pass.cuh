// A pass of a fused kernel: which cells its march takes, and how a time loop is cut into passes.
//
// The march has no border code, so it takes the cells that no border can reach within the pass. With a fixed border
// around 1..n-1, a 5-point stencil and 4 steps, that is 4..n-4. The rim kernel takes the rest.
#pragma once

#include <systole/device/common/cells.cuh>

namespace systole {

/// How far from a cell, along each axis, lie those that it depends on.
template <int Axes> struct Cone {
  int before[Axes], after[Axes];

  SYSTOLE_INLINE int width(int axis) const { return before[axis] + after[axis]; }
  /// This one, `times` over, and then `last`.
  SYSTOLE_INLINE Cone repeated(int times, Cone last = {}) const {
    for (int axis = 0; axis < Axes; ++axis) {
      last.before[axis] += times * before[axis];
      last.after[axis] += times * after[axis];
    }
    return last;
  }
  /// What these cells depend on.
  SYSTOLE_INLINE Cells<Axes> around(Cells<Axes> cells) const {
    for (int axis = 0; axis < Axes; ++axis)
      cells.sides[axis] = {cells.sides[axis].first - before[axis], cells.sides[axis].end + after[axis]};
    return cells;
  }
  /// The cells that depend on none but these.
  Cells<Axes> within(const Cells<Axes> &cells) const { return repeated(-1).around(cells); }
  /// The cells that depend on any of these.
  Cells<Axes> reaching(Cells<Axes> cells) const {
    for (int axis = 0; axis < Axes; ++axis)
      cells.sides[axis] = {cells.sides[axis].first - after[axis], cells.sides[axis].end + before[axis]};
    return cells;
  }
};

template <int Axes> struct PassShape {
  int cells, middleRows, warps; // as in TileShape
  int rows;                     // at most
  int vector;                   // cells in an aligned access
  int queueBytes;
  // For each time step:
  int warmUp, stepBytes;
  Cone<Axes> cone;
  bool keepsBorder; // The march has a Border, and so takes all of the interior.
  Index grids = 1;  // in a batch, each of which is a layer of the blocks
};

/// Where the rim takes all of a grid.
struct AllRim {
  bool ifSmall; // unless the user has asked for a march
  bool ifHoled; // The march would update in place what the rim must read, or would total or record wrong cells.
};

template <int Axes> class Partition {
public:
  static constexpr int kMaxHoles = 4;

  Cells<Axes> marched;
  Index grids;
  /// Parts of `marched` that the rim kernel stores again, such as the cells around a point source.
  Cells<Axes> holes[kMaxHoles] = {};

  /// The march takes `interior` rightly through one step, but knows nothing of the statements that write the `avoided`
  /// boxes.
  Partition(const PassShape<Axes> &shape, int steps, const Cells<Axes> &interior,
            std::initializer_list<Cells<Axes>> avoided, AllRim allRim)
      : marched(shape.cone.repeated(shape.keepsBorder ? 0 : steps - 1).within(interior)), grids(shape.grids) {
    const Cone<Axes> cone = shape.cone.repeated(steps);
    for (const Cells<Axes> &box : avoided)
      if (box.count() > 0)
        trim(cone.reaching(box));
    int count = 0;
    for (const Cells<Axes> &box : avoided)
      if (const Cells<Axes> hole = common(marched, cone.reaching(box)); box.count() > 0 && hole.count() > 0) {
        Cells<Axes> &place = holes[min(count++, kMaxHoles - 1)];
        place = hull(place, hole);
      }
    if ((allRim.ifHoled && count > 0) || (allRim.ifSmall && isSmall(shape, interior)))
      marched = {};
  }

  /// A march would then spend most of its time on warming up.
  static bool isSmall(const PassShape<Axes> &shape, const Cells<Axes> &interior) {
    constexpr Index kCellsForEach = 4096;
    return interior.count() * shape.grids <= kCellsForEach * multiprocessorCount();
  }

private:
  /// A wall moves a side of the march's box in.
  void trim(const Cells<Axes> &box) {
    const Cells<Axes> part = common(marched, box);
    for (int axis = 0; axis < Axes && part.count() > 0; ++axis) {
      Side &side = marched.sides[axis];
      const Side cut = part.sides[axis];
      const bool isWall = 2 * (part.count() / cut.size()) > marched.count() / side.size();
      if (isWall && (cut.first == side.first || cut.end == side.end)) {
        side = cut.first == side.first ? Side{cut.end, side.end} : Side{side.first, cut.first};
        return;
      }
    }
  }
};

/// The deepest pass that leaves the march at least half of each axis, if there is one among `depths`, which fall.
template <int Axes>
int maxDepthFor(const PassShape<Axes> &shape, const Cells<Axes> &interior, std::initializer_list<int> depths,
                int deepest, AllRim allRim) {
  for (const int depth : depths) {
    bool leavesHalf = true;
    for (int axis = 0; axis < Axes; ++axis)
      leavesHalf &= 2 * Index{depth} * shape.cone.width(axis) <= interior.sides[axis].size();
    if (leavesHalf && (!allRim.ifSmall || !Partition<Axes>::isSmall(shape, interior)))
      return min(depth, deepest);
  }
  return deepest;
}

struct Passes {
  int depth;
  Index count;
};

/// The first run of equal passes among the fewest passes and single sweeps that make up `steps`. `depths` fall.
inline Passes planPasses(Index steps, std::initializer_list<int> depths, int maxDepth) {
  constexpr int kHorizon = 256; // Before the last so many steps, the deepest pass is always best.
  const int *deepest = depths.begin();
  while (deepest != depths.end() && *deepest > maxDepth)
    ++deepest;
  if (deepest == depths.end() || steps <= 0)
    return {};
  const Index early = divideUp(max(steps - kHorizon, 0), *deepest);
  const auto late = static_cast<int>(steps - early * *deepest);
  int launches[kHorizon + 1] = {0}, first[kHorizon + 1] = {0};
  for (int left = 1; left <= late; ++left) {
    launches[left] = left;
    for (const int *depth = deepest; depth != depths.end(); ++depth)
      if (*depth <= left && (first[left] == 0 || launches[left - *depth] + 1 < launches[left])) {
        launches[left] = launches[left - *depth] + 1;
        first[left] = *depth;
      }
  }
  Passes passes = {early > 0 ? *deepest : first[late], early};
  for (int left = late; passes.depth > 0 && first[left] == passes.depth; left -= passes.depth)
    ++passes.count;
  return passes;
}

} // namespace systole
