// The reductions of a time loop. Each warp of a pass leaves a total for each of its steps, and one block combines those
// in a fixed order.
#pragma once

#include <systole/device/common/reduction.cuh>

namespace systole {

template <class T> struct StepTally {
  Words<T> *totals; // by step, and then by warp: the march's, and then the rim's
  Index warps, firstWarp;
  int steps;

  /// Every warp calls it once for each step, with all of its lanes.
  __device__ __forceinline__ void add(int step, const T &mine) const {
    const T total = scanLanes(mine);
    if (laneIndex() == kLanes - 1)
      totals[step * warps + firstWarp + Index{blockIdx.x} * (blockDim.x / kLanes) + threadIdx.x / kLanes] =
          Words<T>::of(total);
  }

  /// True in the one thread of the finishing block that may then ask for each step's total.
  __device__ __forceinline__ bool finish() const {
    for (int step = 0; step < steps; ++step) {
      T mine;
#pragma unroll 8
      for (Index warp = threadIdx.x; warp < warps; warp += kFinishingThreads)
        mine = combine(mine, totals[step * warps + warp].value());
      mine = combineBlock(mine);
      if (threadIdx.x == 0)
        totals[steps * warps + step] = Words<T>::of(mine);
      __syncthreads(); // combineBlock uses the same shared memory for the next step.
    }
    return threadIdx.x == 0;
  }
  __device__ __forceinline__ T total(int step) const { return totals[steps * warps + step].value(); }
};

/// The launcher's side, for the kernels of a pass: an Overlapping, and perhaps a Rim.
template <class T> class StepTotalling {
  Index marchWarps_, warps_;
  int steps_;
  Workspace memory_;

  template <class Shares> static Index warpsOf(const Shares &shares) {
    return Index{shares.grid.x} * (shares.block.threads.x / kLanes);
  }

public:
  template <class March, class... Rim>
  StepTotalling(Call &call, int steps, const March &march, const Rim &...rim)
      : marchWarps_(warpsOf(march)), warps_((marchWarps_ + ... + warpsOf(rim))), steps_(steps),
        memory_(call, steps * (warps_ + 1) * Index{sizeof(Words<T>)}, false) {}

  StepTally<T> ofMarch() const { return {memory_.device<Words<T>>(), warps_, 0, steps_}; }
  StepTally<T> ofRim() const { return {memory_.device<Words<T>>(), warps_, marchWarps_, steps_}; }
};

/// Puts a step's result in its place in a ResultLog.
template <class T> __device__ __forceinline__ void keepResult(uint64_t *place, T result) {
  *reinterpret_cast<T *>(place) = result;
}

} // namespace systole
