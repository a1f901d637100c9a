// The share-out of a list whose entries store to places that the data decides, such as the sources of a wave. Each
// element belongs to one warp. Every warp looks through the whole list, 32 entries at a time, and its lanes take turns
// with those that are its own. So the stores to any one element are made in the list's order, with no atomics.
#pragma once

#include <systole/device/common/tiling.cuh>

namespace systole {

constexpr unsigned kScatterThreads = 128;

struct Scattering {
  dim3 grid, block;

  /// A few entries for each warp, up to as many warps as a GPU runs at once: more would only repeat the search.
  Scattering(Index entries, bool isSharedOut) : grid(entries > 0 ? 1 : 0), block(kLanes) {
    constexpr Index kEntriesPerBlock = 8, kMaxBlocks = 256;
    if (isSharedOut) {
      grid = dim3(blockCount(min(divideUp(entries, kEntriesPerBlock), kMaxBlocks)));
      block = dim3(kScatterThreads);
    }
  }
};

/// Whether the element this many bytes into an array is the calling warp's.
__device__ __forceinline__ bool ownsPlace(Index bytes) {
  constexpr unsigned kGoldenRatio = 0x9e3779b9; // It spreads evenly spaced places over all warps.
  const unsigned warps = blockDim.x / kLanes;
  return __umulhi(static_cast<unsigned>(bytes) * kGoldenRatio, gridDim.x * warps) ==
         blockIdx.x * warps + threadIdx.x / kLanes;
}

/// Gives each lane that wants one a turn, from the first to the last.
class Turns {
public:
  __device__ __forceinline__ explicit Turns(bool isWanted) : left_(__ballot_sync(kAllLanes, isWanted)) {}

  __device__ __forceinline__ bool next() {
    __syncwarp(); // The next lane may load what the last has stored.
    present_ = left_ & (0 - left_);
    left_ ^= present_;
    return present_ != 0;
  }
  __device__ __forceinline__ bool isMine() const { return present_ == 1U << laneIndex(); }

private:
  unsigned left_, present_ = 0;
};

} // namespace systole
