// The cells of a box, numbered along axis 0 first. Kernels look cells up in their loops, so each division is a
// multiplication that the host has prepared.
#pragma once

#include <systole/device/common/cells.cuh>

namespace systole {

/// For boxes of fewer than 2^31 cells.
template <int Axes> class Numbering {
public:
  explicit Numbering(const Cells<Axes> &cells) : count_(static_cast<int>(cells.count())) {
    for (int axis = 0; axis < Axes; ++axis) {
      const auto size = static_cast<uint64_t>(min(max(cells.sides[axis].size(), 1), INT32_MAX));
      unsigned shift = 0;
      while (uint64_t{1} << shift < size)
        ++shift;
      axes_[axis] = {cells.sides[axis].first, static_cast<unsigned>(size),
                     static_cast<unsigned>((((uint64_t{1} << shift) - size) << 32) / size + 1), shift};
    }
  }

  SYSTOLE_INLINE int count() const { return count_; }

  __device__ __forceinline__ Cell<Axes> operator[](unsigned number) const {
    Cell<Axes> cell;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const Axis &along = axes_[axis];
      const unsigned rest = axis + 1 < Axes ? (__umulhi(number, along.reciprocal) + number) >> along.shift : 0;
      cell.at[axis] = along.first + (number - rest * along.size);
      number = rest;
    }
    return cell;
  }

private:
  struct Axis {
    Index first;
    unsigned size, reciprocal, shift;
  };
  Axis axes_[Axes];
  int count_;
};

} // namespace systole
