// The contraction mapping's sums. Each lane holds a block of them, and takes the terms of each in order.
#pragma once

#include <systole/product/pipeline.cuh>

namespace systole {

/// A lane's `Count` rows or columns of a tile, among `Lanes` lanes that differ along that side.
template <class Tile, int Lanes, int Count> struct LaneSides {
  using T = typename Tile::Element;
  static constexpr int kTogether = Tile::kAlongDepth ? 1 : min(16 / Tile::kSize, 4);

  int first;

  __device__ __forceinline__ LaneSides(int warp, int lane) : first(warp * Lanes * Count + lane * kTogether) {}
  __device__ __forceinline__ static int after(int i) { return i / kTogether * Lanes * kTogether + i % kTogether; }

  /// For Run terms from `depth` on, which is a multiple of Run.
  template <int Run>
  __device__ __forceinline__ void read(const unsigned char *tile, int depth, T (&values)[Run][Count]) const {
    constexpr int kWidth = Tile::kAlongDepth ? Run : kTogether;
    struct alignas(kWidth * sizeof(T)) Access {
      T elements[kWidth];
    };
    const int start = Tile::join(Tile::offsetOf(first, 0), Tile::offsetOf(0, depth));
#pragma unroll
    for (int term = 0; term < Run; term += kWidth / kTogether)
#pragma unroll
      for (int i = 0; i < Count; i += kTogether) {
        const auto access = *reinterpret_cast<const Access *>(tile + Tile::join(start, Tile::offsetOf(after(i), term)));
#pragma unroll
        for (int e = 0; e < kWidth; ++e)
          (Tile::kAlongDepth ? values[term + e][i] : values[term][i + e]) = access.elements[e];
      }
  }
};

/// A tile with a warp for each 32 rows of its left and right halves.
template <class Sum, class Left, class Right, int Rows, int Columns>
class OrderedSums : public Pipeline<Sum, OperandTile<Left, Rows>, OperandTile<Right, Columns>, 2 * Rows> {
  using Base = Pipeline<Sum, OperandTile<Left, Rows>, OperandTile<Right, Columns>, 2 * Rows>;

public:
  static constexpr int kLaneRows = 8, kLaneColumns = Columns / 16, kRun = 2;
  static constexpr int kBlocks = Columns < 128 ? 3 : 2;

  Sum at[kLaneRows][kLaneColumns];

  /// Lanes that are next to each other share a row, and those two apart a column: shared memory serves both at once.
  __device__ __forceinline__ explicit OrderedSums(const ProductTile &tile)
      : Base(tile), rows_(static_cast<int>(threadIdx.x) >> 6, (laneIndex() >> 1 & 1) | (laneIndex() >> 3 & 2)),
        columns_(static_cast<int>(threadIdx.x) >> 5 & 1, (laneIndex() & 1) | (laneIndex() >> 1 & 6)) {}

  __device__ __forceinline__ void startFrom(Sum initial) {
    forEach([&](Sum &mine, Sum &) { mine = initial; });
  }

  /// From what has been put in cells().
  __device__ __forceinline__ void startFromCells() {
    __syncthreads(); // Other threads put them there.
    forEach([](Sum &mine, Sum &staged) { mine = staged; });
    __syncthreads(); // The first tiles take their place.
  }

  template <class L, class R, int Run>
  __device__ __forceinline__ void read(int step, int depth, L (&left)[Run][kLaneRows],
                                       R (&right)[Run][kLaneColumns]) const {
    rows_.read(Base::leftBytes(step), depth, left);
    columns_.read(Base::rightBytes(step), depth, right);
  }

  /// Hands the sums over to cells().
  __device__ __forceinline__ void stage() {
    __syncthreads(); // They take the place of the last tiles.
    forEach([](Sum &mine, Sum &staged) { staged = mine; });
    __syncthreads(); // Other threads finish them.
  }

private:
  template <class Action> __device__ __forceinline__ void forEach(Action action) {
    Sum *corner = Base::staged() + rows_.first * Base::kPitch + columns_.first;
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i)
#pragma unroll
      for (int j = 0; j < kLaneColumns; ++j)
        action(at[i][j], corner[rows_.after(i) * Base::kPitch + columns_.after(j)]);
  }

  LaneSides<OperandTile<Left, Rows>, 4, kLaneRows> rows_;
  LaneSides<OperandTile<Right, Columns>, 8, kLaneColumns> columns_;
};

template <class Sum, class Left, class Right> struct OrderedShapes {
  using Small = OrderedSums<Sum, Left, Right, 64, 64>;
  // Two blocks to a multiprocessor fill each other's pauses.
  using Large = OrderedSums<Sum, Left, Right, (sizeof(Sum) > 4 || sizeof(typename Left::Element) > 4 ? 64 : 128), 128>;
  static constexpr double kLargeSpeedup = 1.3;
};

} // namespace systole
