// Stores the rows of a tile. Where a lane's elements are not one aligned vector they pass through
// shared memory first, so that each store instruction still writes consecutive addresses.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/shared.cuh>
#include <systole/device/common/tiling.cuh>
#include <systole/device/stencil/pairs.cuh>

namespace systole {

template <class T, int N, int Warps> class RowWriter {
  using Lane = Chunk<T, N>;
  using Access = typename Lane::Access;
  static constexpr int kPerAccess = N / Lane::kAccesses;
  static constexpr bool kMayStage = N > 1 && sizeof(Lane) * kLanes *Warps <= 16384;

public:
  /// `first` is the strip's first element in the first row. Only elements [begin, end) of a row are stored.
  __device__ __forceinline__ RowWriter(T *first, Index stride, int begin, int end, Index middleStride = 0)
      : row_(first), stride_(stride), middleStride_(middleStride), begin_(begin), end_(end),
        aligned_(Lane::isAligned(first, stride, middleStride)) {}

  /// Every lane of the warp must call it.
  template <class Element, int Count>
  __device__ __forceinline__ void store(const Element (&values)[Count], int middle = 0) const {
    T *to = row_ + middle * middleStride_;
    const Lane lane = chunkOf<T, N>(values);

    const int mine = laneIndex() * N;
    if constexpr (kMayStage) {
      if (Lane::kAccesses > 1 || !aligned_)
        return storeStaged(lane, to);
    }
    if (Lane::kAccesses == 1 && aligned_ && has(mine, N)) {
      *reinterpret_cast<Access *>(to + mine) = lane.accesses[0];
      return;
    }
#pragma unroll
    for (int i = 0; i < N; ++i)
      if (has(mine + i, 1))
        to[mine + i] = elementOf<T, N>(values, i);
  }

  __device__ __forceinline__ void advance() { row_ += stride_; }

private:
  __device__ __forceinline__ bool has(int first, int count) const { return first >= begin_ && first + count <= end_; }

  __device__ __forceinline__ void storeStaged(const Lane &lane, T *to) const {
    __shared__ __align__(16) unsigned char stages[Warps][sizeof(Lane) * kLanes];
    unsigned char *stage = counted(stages)[threadIdx.x / kLanes];
    const T *elements = reinterpret_cast<const T *>(stage);
    __syncwarp(); // The last row has been read out.
    reinterpret_cast<Lane *>(stage)[laneIndex()] = lane;
    __syncwarp(); // Each lane now takes elements that others wrote.
    if (Lane::kAccesses > 1 && aligned_) {
#pragma unroll
      for (int i = 0; i < Lane::kAccesses; ++i) {
        const int first = (i * kLanes + laneIndex()) * kPerAccess;
        if (has(first, kPerAccess)) {
          *reinterpret_cast<Access *>(to + first) = *reinterpret_cast<const Access *>(elements + first);
        } else {
#pragma unroll 1
          for (int e = max(first, begin_); e < min(first + kPerAccess, end_); ++e)
            to[e] = elements[e];
        }
      }
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        if (const int e = i * kLanes + laneIndex(); has(e, 1))
          to[e] = elements[e];
    }
  }

  T *row_;
  Index stride_, middleStride_;
  int begin_, end_;
  bool aligned_;
};

} // namespace systole
