// The warps of a block lie side by side along the middle axis, and pass the rows at their seams through shared
// memory. What is published for one row of the march is fetched for the next, from the other of two buffers, so one
// barrier in each row serves every stage.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/tiling.cuh>

namespace systole {

/// Publishes the newest rows, and completes those that came before. A window has Before + Rows + After rows, whose own
/// N cells follow Left others. The outermost warps get garbage.
template <class T, int N, int Left, int Before, int Rows, int After, int Warps, class Window>
__device__ __forceinline__ void exchangeSeam(unsigned char *memory, int warp, int row, const Window &newest,
                                             Window &previous) {
  using Lane = Chunk<T, N>;
  using Buffer = typename Lane::Access[Warps][Before + After][Lane::kAccesses][kLanes];
  Buffer &published = reinterpret_cast<Buffer *>(memory)[row & 1],
         &fetched = reinterpret_cast<Buffer *>(memory)[~row & 1];
#pragma unroll
  for (int i = 0; i < Before + After; ++i) {
    const bool isBefore = i < Before; // as the neighbour sees it
    Lane lane;
#pragma unroll
    for (int c = 0; c < N; ++c)
      lane.set(c, newest[isBefore ? Rows + i : i][Left + c]);
#pragma unroll
    for (int access = 0; access < Lane::kAccesses; ++access) {
      published[warp][i][access][laneIndex()] = lane.accesses[access];
      lane.accesses[access] = fetched[isBefore ? max(warp - 1, 0) : min(warp + 1, Warps - 1)][i][access][laneIndex()];
    }
#pragma unroll
    for (int c = 0; c < N; ++c)
      previous[isBefore ? i : Rows + i][Left + c] = lane.get(c);
  }
}

} // namespace systole
