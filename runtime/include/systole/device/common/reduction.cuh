// Reductions. Each warp leaves the total of its cells, and a second kernel combines those in a fixed order, so that the
// result has the same bits on every run. T is a struct that starts as the identity, and has a function `combine`.
#pragma once

#include <systole/device/common/words.cuh>

namespace systole {

constexpr int kFinishingThreads = 512;

/// Without a branch, which would keep the work on several cells from overlapping.
template <class T> __device__ __forceinline__ void combineIf(bool counts, T &total, const T &term) {
  const T combined = combine(total, term);
  total = counts ? T(combined) : T(total);
}

/// The totals of a whole block, in its first warp.
template <class T> __device__ __forceinline__ T combineBlock(const T &mine) {
  __shared__ Words<T> warps[kLanes];
  const T total = combineLanes(mine);
  if (laneIndex() == 0)
    counted(warps)[threadIdx.x / kLanes] = Words<T>::of(total);
  __syncthreads(); // Every warp's total is there.
  return combineLanes(threadIdx.x < blockDim.x / kLanes ? warps[threadIdx.x].value() : T{});
}

template <class T> struct Tally {
  Words<T> *totals; // of each warp, and then of each finishing block
  Index warps;
  unsigned *finished;

  /// Every warp of the grid calls it once, with all of its lanes.
  __device__ __forceinline__ void add(const T &mine) const {
    const T total = scanLanes(mine);
    if (laneIndex() == kLanes - 1)
      totals[Index{blockIdx.x} * (blockDim.x / kLanes) + threadIdx.x / kLanes] = Words<T>::of(total);
    if (blockIdx.x == 0 && threadIdx.x == 0)
      *finished = 0;
  }

  /// True in the one thread of the finishing kernel that gets the total of all cells.
  __device__ __forceinline__ bool finish(T &total) const {
#pragma unroll 8
    for (Index warp = blockIdx.x * kFinishingThreads + threadIdx.x; warp < warps; warp += gridDim.x * kFinishingThreads)
      total = combine(total, totals[warp].value());
    total = combineBlock(total);
    if (gridDim.x == 1 || threadIdx.x >= kLanes)
      return threadIdx.x == 0;

    unsigned before = 0;
    if (threadIdx.x == 0) {
      totals[warps + blockIdx.x] = Words<T>::of(total);
      fence(); // The last block to get here sees the totals of all.
      before = atomicAdd(finished, 1);
    }
    if (__shfl_sync(kAllLanes, before, 0) + 1 < gridDim.x)
      return false;
    fence();
    Words<T> block = Words<T>::of({});
    for (int i = 0; threadIdx.x < gridDim.x && i < Words<T>::kCount; ++i)
      block.words[i] = static_cast<const volatile uint32_t &>(totals[warps + threadIdx.x].words[i]);
    total = combineLanes(block.value());
    return threadIdx.x == 0;
  }
};

/// The launcher's side of a reduction by a kernel of this shape.
template <class T> class Totalling {
  static constexpr Index kHead = 256, kPerFinishingBlock = 4 * kFinishingThreads;
  Index warps_;
  Workspace memory_;

public:
  const dim3 grid, block = kFinishingThreads; // of the finishing kernel

  Totalling(Call &call, dim3 blocks, dim3 threads)
      : warps_(Index{blocks.x} * (threads.x / kLanes)),
        memory_(call, kHead + (warps_ + kLanes) * Index{sizeof(Words<T>)}, false),
        grid(blockCount(min(max(warps_ / kPerFinishingBlock, 1), kLanes))) {}

  Tally<T> tally() const {
    return {static_cast<Words<T> *>(offset(memory_.device<void>(), kHead)), warps_, memory_.device<unsigned>()};
  }
};

/// The parallel mapping under a reduction: a thread takes many cells, so that there are few totals.
template <int Axes> struct Spread {
  static constexpr Index kThreads = 256, kMaxBlocks = 4096;
  Cells<Axes> cells;
  dim3 grid, block = kThreads;

  explicit Spread(const Cells<Axes> &all)
      : cells(all), grid(blockCount(min(divideUp(all.count(), kThreads), kMaxBlocks))) {}
  __device__ __forceinline__ Index first() const { return blockIdx.x * kThreads + threadIdx.x; }
  __device__ __forceinline__ Index stride() const { return gridDim.x * kThreads; }
};

} // namespace systole
