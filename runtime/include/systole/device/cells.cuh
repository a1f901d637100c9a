// Boxes of cells. Axis 0 is the one with the smallest stride.
#pragma once

#include <systole/device/arithmetic.cuh>

namespace systole {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;

template <int Axes> struct Cell {
  Index at[Axes];
};

struct Side {
  Index first, end;
  SYSTOLE_INLINE Index size() const { return max(end - first, 0); }
};

template <int Axes> struct Cells {
  Side sides[Axes];

  SYSTOLE_INLINE Index count() const {
    Index cells = 1;
    for (const Side &side : sides)
      cells *= side.size();
    return cells;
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

/// A count of blocks past CUDA's limit stays past it, so that the launch fails.
inline unsigned blockCount(Index blocks) { return static_cast<unsigned>(min(blocks, Index{UINT32_MAX})); }

} // namespace systole
