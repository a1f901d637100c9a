// Feeds a warp the rows of its tile. Each lane loads N elements of a row, and gets its neighbours' by
// shuffle. The first and last lanes have no neighbour on one side, so the lanes at the far end of the
// warp load those elements as well and offer them in place of their own. No lane is then wasted on a halo.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/copy_groups.cuh>
#include <systole/device/common/tiling.cuh>
#include <systole/device/stencil/pairs.cuh>

namespace systole {

/// A lane's part of one row. Elements are numbered from its first.
template <class T, int N> struct Slice {
  Chunk<T, N> mine, beyond;

  __device__ __forceinline__ Register<T> own(int i) const { return mine.get(i); }
  __device__ __forceinline__ uint32_t ownPair(int i) const { return pair::from(mine, i); }

  /// The lane that has this lane's element `i`, for i < 0 or i >= N.
  __device__ __forceinline__ static int holder(int i) { return (laneIndex() + hops(i)) & (kLanes - 1); }

  /// What this lane must offer so that every lane gets its element `i` from holder(i).
  __device__ __forceinline__ Register<T> offer(int i) const {
    const int element = i - hops(i) * N, word = element / Chunk<T, N>::kPerWord;
    const bool wraps = i < 0 ? laneIndex() >= kLanes + hops(i) : laneIndex() < hops(i);
    return Chunk<T, N>::unpack(wraps ? beyond.word(word) : mine.word(word), element);
  }

private:
  __device__ __forceinline__ static int hops(int i) { return i < 0 ? (i - N + 1) / N : i / N; }
};

template <class T, int N, int MiddleRows> struct Slices {
  Slice<T, N> slices[MiddleRows];
  __device__ __forceinline__ const Slice<T, N> &operator[](int middle) const { return slices[middle]; }
};

/// Whether [first, end), moved anywhere up to `down` and `across` elements, stays `slack` bytes inside a span.
template <class T>
__device__ __forceinline__ bool liesWithin(Span span, const T *first, const T *end, Index down, Index across,
                                           int slack) {
  return reinterpret_cast<const char *>(first + min(down, 0) + min(across, 0)) - span.begin >= slack &&
         span.end - reinterpret_cast<const char *>(end + max(down, 0) + max(across, 0)) >= slack;
}

/// The window of a stream, in elements and rows.
template <int N, int Left, int Right, int MiddleRows = 1> struct Window {
  static constexpr int kOwn = N, kMiddleRows = MiddleRows;
  static constexpr int kLeftLanes = (Left + N - 1) / N, kRightLanes = (Right + N - 1) / N;
  static_assert(kLeftLanes + kRightLanes <= kLanes, "a lane can load beyond only one end of the strip");
};

/// With LookAhead, the L2 cache is asked for each row that many steps before it is loaded. With
/// Early, each row is loaded one step before it is needed.
template <class T, class Shape, int LookAhead = 0, bool Early = false> class RowReader {
  static constexpr int N = Shape::kOwn;

public:
  using Rows = Slices<T, N, Shape::kMiddleRows>;

  /// `first` is the strip's first element in the first of `steps` rows. Nothing outside `span` is read.
  __device__ __forceinline__ RowReader(const T *first, Index stride, int steps, Span span, Index middleStride = 0)
      : row_(first + laneIndex() * N), stride_(stride), middleStride_(middleStride), span_(span), left_(steps) {

    const bool inside = liesWithin(span, first - Shape::kLeftLanes * N, first + (kLanes + Shape::kRightLanes) * N,
                                   stride * (steps - 1), middleStride * (Shape::kMiddleRows - 1), kSlack);
    path_ = !inside ? Checked : Chunk<T, N>::isAligned(first, stride, middleStride) ? Aligned : Unaligned;
    beyond_ = laneIndex() < Shape::kRightLanes            ? kLanes * N
              : laneIndex() >= kLanes - Shape::kLeftLanes ? -kLanes * N
                                                          : 0;
    if (path_ != Checked) {
#pragma unroll
      for (int ahead = 1; ahead < LookAhead; ++ahead)
        prefetchRow(ahead);
    }
    if (Early)
      load();
  }

  __device__ __forceinline__ Rows next() {
    if (!Early)
      load();
    const Rows rows = rows_;
    if (Early && left_ > 0)
      load();
    return rows;
  }

private:
  enum Path : int { Aligned, Unaligned, Checked };
  static constexpr int kSlack = Chunk<T, N>::kPacked ? 4 : 0;

  // A single sweep of a volume has short tiles. In f64, the test would take it a fifth more registers.
  static constexpr bool kTestsRows =
      sizeof(T) < 8 || Shape::kMiddleRows == 1 || Shape::kLeftLanes + Shape::kRightLanes == 0;

  /// A tile sticks out of the array in few of its rows. Were all of them checked, a tall one would end long after the
  /// others.
  __device__ __forceinline__ bool isRowInside() const {
    // Or nvcc would keep the distances to the span's ends in registers.
    const auto *row =
        reinterpret_cast<const T *>(verbatim(reinterpret_cast<uintptr_t>(row_))); // NOLINT(performance-no-int-to-ptr)
    return liesWithin(span_, row - kLanes * N, row + (kLanes + 1) * N, 0, middleStride_ * (Shape::kMiddleRows - 1),
                      kSlack);
  }

  template <class Load> __device__ __forceinline__ void loadEach(Load loadChunk) {
#pragma unroll
    for (int middle = 0; middle < Shape::kMiddleRows; ++middle) {
      loadChunk(rows_.slices[middle].mine, row_ + middle * middleStride_);
      if (Shape::kLeftLanes + Shape::kRightLanes > 0 && beyond_ != 0)
        loadChunk(rows_.slices[middle].beyond, row_ + middle * middleStride_ + beyond_);
    }
  }

  __device__ __forceinline__ void load() {
    if (path_ == Aligned)
      loadEach([](Chunk<T, N> &chunk, const T *from) { chunk.loadAligned(from); });
    else if (path_ == Unaligned || (kTestsRows && isRowInside()))
      loadEach([](Chunk<T, N> &chunk, const T *from) { chunk.loadUnaligned(from); });
    else
      loadEach([this](Chunk<T, N> &chunk, const T *from) { chunk.loadWithin(from, span_); });
    if (LookAhead > 0 && path_ != Checked)
      prefetchRow(LookAhead);
    row_ += stride_;
    --left_;
  }

  __device__ __forceinline__ void prefetchRow(int ahead) const {
    constexpr int kSector = 32 / sizeof(T);
    if (ahead >= left_)
      return;
#pragma unroll
    for (int middle = 0; middle < Shape::kMiddleRows; ++middle)
#pragma unroll
      for (int i = 0; i < N; i += kSector)
        prefetch(row_ + ahead * stride_ + middle * middleStride_ + i);
  }

  Rows rows_ = {};
  const T *row_;
  Index stride_, middleStride_;
  Span span_;
  int left_, beyond_;
  Path path_;
};

} // namespace systole
