// The parallel mapping: one thread for each cell.
#pragma once

#include <systole/device/common/cells.cuh>

namespace systole {

template <int Axes> class Threads {
public:
  dim3 grid, block;

  explicit Threads(const Cells<Axes> &cells) : cells_(cells) {
    // 64 x 4, or 64 x 2 x 2. What a short axis cannot use goes to the next, and at last to the first.
    const Index preferred[3] = {64, Axes > 2 ? 2 : 4, 2};
    Index shape[3] = {1, 1, 1}, left = 256, all = 1;
    for (const bool greedy : {false, true})
      for (int axis = 0; axis < min(Axes, 3); ++axis)
        while (left > 1 && shape[axis] < min(cells.sides[axis].size(), greedy && axis < 2 ? 256
                                                                       : greedy           ? 64
                                                                                          : preferred[axis]))
          shape[axis] *= 2, left /= 2;
    for (int axis = 0; axis < Axes; ++axis) {
      const Index blocks = divideUp(cells.sides[axis].size(), axis < 3 ? shape[axis] : 1);
      blocks_[axis] = blockCount(blocks);
      flat_ |= axis > 2 || (axis > 0 && blocks > 65535);
      all *= blocks;
    }
    block = dim3(blockCount(shape[0]), blockCount(shape[1]), blockCount(shape[2]));
    grid = flat_ ? dim3(blockCount(all))
                 : dim3(blocks_[0], Axes > 1 ? blocks_[1 % Axes] : 1, Axes > 2 ? blocks_[2 % Axes] : 1);
  }

  /// False for a thread past the edge.
  __device__ __forceinline__ bool find(Cell<Axes> &cell) const {
    const unsigned shape[3] = {blockDim.x, blockDim.y, blockDim.z}, thread[3] = {threadIdx.x, threadIdx.y, threadIdx.z};
    unsigned position[Axes > 3 ? Axes : 3] = {blockIdx.x, blockIdx.y, blockIdx.z};
    if (Axes > 1 && flat_) {
#pragma unroll
      for (int axis = 0; axis + 1 < Axes; ++axis)
        position[axis + 1] = position[axis] / blocks_[axis], position[axis] %= blocks_[axis];
    }
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      cell.at[axis] = cells_.sides[axis].first +
                      (axis < 3 ? Index{position[axis]} * shape[axis % 3] + thread[axis % 3] : position[axis]);
      inside &= cell.at[axis] < cells_.sides[axis].end;
    }
    return inside;
  }

private:
  Cells<Axes> cells_;
  unsigned blocks_[Axes];
  bool flat_ = false; // the blocks are numbered along x alone, since y and z have too small a range
};

} // namespace systole
