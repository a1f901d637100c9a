// Boxes of cells. Axis 0 is the one with the smallest stride.
#pragma once

#include <systole/device/common/arithmetic.cuh>

namespace systole {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;

template <int Axes> struct Cell {
  Index at[Axes];
};

template <int Axes> SYSTOLE_INLINE Index offsetOf(const Cell<Axes> &cell, const Cell<Axes> &strides) {
  Index offset = 0;
  for (int axis = 0; axis < Axes; ++axis)
    offset += cell.at[axis] * strides.at[axis];
  return offset;
}

struct Side {
  Index first, end;
  SYSTOLE_INLINE Index size() const { return max(end - first, 0); }
  SYSTOLE_INLINE bool holds(Side inner) const { return first <= inner.first && inner.end <= end; }
};

template <int Axes> struct Cells {
  Side sides[Axes];

  SYSTOLE_INLINE Index count() const {
    Index cells = 1;
    for (const Side &side : sides)
      cells *= side.size();
    return cells;
  }

  SYSTOLE_INLINE bool holds(const Cells &inner) const {
    bool all = true;
    for (int axis = 0; axis < Axes; ++axis)
      all &= sides[axis].holds(inner.sides[axis]);
    return all;
  }

  SYSTOLE_INLINE bool holds(const Cell<Axes> &cell) const {
    bool all = true;
    for (int axis = 0; axis < Axes; ++axis)
      all &= cell.at[axis] >= sides[axis].first && cell.at[axis] < sides[axis].end;
    return all;
  }

  SYSTOLE_INLINE Cell<Axes> operator[](Index number) const {
    Cell<Axes> cell;
    for (int axis = 0; axis < Axes; ++axis) {
      const Index rest = axis + 1 < Axes ? number / sides[axis].size() : 0;
      cell.at[axis] = sides[axis].first + number - rest * sides[axis].size();
      number = rest;
    }
    return cell;
  }
};

/// With one more axis, for so many grids.
template <int Axes> Cells<Axes + 1> batchOf(const Cells<Axes> &cells, Index grids) {
  Cells<Axes + 1> all = {};
  for (int axis = 0; axis <= Axes; ++axis)
    all.sides[axis] = axis < Axes ? cells.sides[axis] : Side{0, grids};
  return all;
}

template <int Axes> Cells<Axes> hull(Cells<Axes> a, const Cells<Axes> &b) {
  if (a.count() == 0 || b.count() == 0)
    return a.count() == 0 ? b : a;
  for (int axis = 0; axis < Axes; ++axis)
    a.sides[axis] = {min(a.sides[axis].first, b.sides[axis].first), max(a.sides[axis].end, b.sides[axis].end)};
  return a;
}

template <int Axes> SYSTOLE_INLINE Cells<Axes> common(Cells<Axes> a, const Cells<Axes> &b) {
  for (int axis = 0; axis < Axes; ++axis)
    a.sides[axis] = {max(a.sides[axis].first, b.sides[axis].first), min(a.sides[axis].end, b.sides[axis].end)};
  return a;
}

/// A distance from a tile, of which only the sign matters once it is far.
SYSTOLE_INLINE int nearby(Index distance) { return static_cast<int>(min(max(distance, -(1 << 30)), 1 << 30)); }

inline int multiprocessorCount() {
  int device = 0, multiprocessors = 1;
  cudaGetDevice(&device); // A failure is reported by the launch.
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  return multiprocessors;
}

/// A count of blocks past CUDA's limit stays past it, so that the launch fails.
inline unsigned blockCount(Index blocks) { return static_cast<unsigned>(min(blocks, Index{UINT32_MAX})); }

} // namespace systole
