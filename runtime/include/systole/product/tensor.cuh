// The tensor mapping's sums, held as fragments.
#pragma once

#include <systole/product/pipeline.cuh>
#include <systole/product/warpgroup.cuh>

namespace systole {

/// A lane's words of 16 sides of a tile, from `first + side` and `depth` on: one left fragment, or two right ones.
template <class Tile, bool IsLeft>
__device__ __forceinline__ void loadFragment(Word<typename Tile::Element> (&words)[4], const unsigned char *tile,
                                             int first, int side, int depth) {
  using T = typename Tile::Element;
  const auto sideOf = [](int word) { return (IsLeft ? word % 2 : word / 2) * 8; };
  const auto depthOf = [](int word) { return (IsLeft ? word / 2 : word % 2) * 4 * kPerWord<T>; };
  const int lane = laneIndex();
  if constexpr (sizeof(T) == 2 || (sizeof(T) < 8 && Tile::kAlongDepth)) {
    const int mine = Tile::offsetOf(first + sideOf(lane / 8) + (Tile::kAlongDepth ? lane % 8 : 0),
                                    depthOf(lane / 8) + (Tile::kAlongDepth ? 0 : lane % 8));
    loadMatrices<!Tile::kAlongDepth>(words, tile + Tile::join(mine, Tile::offsetOf(side, depth)));
  } else {
    const int mine = Tile::offsetOf(first + lane / 4, lane % 4 * kPerWord<T>);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto element = [&](int e) {
        return tile + Tile::join(mine, Tile::offsetOf(side + sideOf(i), depth + depthOf(i) + e));
      };
      if constexpr (sizeof(T) == 1)
        words[i] = *element(0) | *element(1) << 8 | *element(2) << 16 | uint32_t{*element(3)} << 24;
      else
        words[i] = *reinterpret_cast<const Word<T> *>(element(0));
    }
  }
  if constexpr (std::is_same_v<T, float>) {
#pragma unroll
    for (uint32_t &word : words)
      word = roundToTf32(word);
  }
}

/// A warpgroup's products are still reading the tiles of the step before, so they need one stage more.
template <class Sum, class Left, class Right, int Rows, int Columns, int Warps,
          bool MayGroup = Columns == 256 && kSuitsWarpgroups<Left, Right>>
class TensorSums : public Pipeline<Sum, OperandTile<Left, Rows>, OperandTile<Right, Columns>, Warps * kLanes,
                                   MayGroup && kHasWarpgroups ? 4 : 3, MayGroup ? 4 : 3> {
  using LeftTile = OperandTile<Left, Rows>;
  using RightTile = OperandTile<Right, Columns>;
  using L = typename Left::Element;
  using R = typename Right::Element;
  static constexpr bool kInGroups = MayGroup && kHasWarpgroups;
  static constexpr int kWarpsDown = kInGroups ? Warps : 2, kWarpRows = Rows / kWarpsDown,
                       kWarpColumns = Columns / (Warps / kWarpsDown);

public:
  static constexpr int kBlocks = Rows < 128 ? 3 : 8 / Warps;

  __device__ __forceinline__ explicit TensorSums(const ProductTile &tile) : TensorSums::Pipeline(tile) {}

  __device__ __forceinline__ void multiply(int step) {
    const unsigned char *left = this->leftBytes(step), *right = this->rightBytes(step);
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (kInGroups)
      multiplyInWarpgroup<LeftTile, RightTile>(sums_[0], left + group_ * (64 * 128), right);
    else
#endif
      multiplyInWarp(left, right);
  }

  /// Hands the sums over to cells().
  __device__ __forceinline__ void stage() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (kInGroups)
      awaitWarpgroup(sums_[0]);
#endif
    struct alignas(2 * sizeof(Sum)) Pair {
      Sum first, second;
    };
    constexpr int kPitch = TensorSums::Pipeline::kPitch;
    Sum *corner = this->staged() + (firstRow() + laneIndex() / 4) * kPitch + firstColumn() + laneIndex() % 4 * 2;
    __syncthreads(); // They take the place of the last tiles.
#pragma unroll
    for (int i = 0; i < kWarpRows / 8; ++i)
#pragma unroll
      for (int j = 0; j < kWarpColumns / 8; ++j)
        *reinterpret_cast<Pair *>(corner + 8 * i * kPitch + 8 * j) = {sums_[i / 2][j][i % 2 * 2],
                                                                      sums_[i / 2][j][i % 2 * 2 + 1]};
    __syncthreads(); // Other threads finish them.
  }

private:
  __device__ __forceinline__ static int firstRow() {
    return static_cast<int>(threadIdx.x / kLanes % kWarpsDown * kWarpRows);
  }
  __device__ __forceinline__ static int firstColumn() {
    return static_cast<int>(threadIdx.x / kLanes % Warps / kWarpsDown * kWarpColumns);
  }

  __device__ __forceinline__ void multiplyInWarp(const unsigned char *left, const unsigned char *right) {
#pragma unroll
    for (int depth = 0; depth < LeftTile::kDepth; depth += 8 * kPerWord<L>) {
      Word<R> columns[kWarpColumns / 16][4];
#pragma unroll
      for (int j = 0; j < kWarpColumns / 16; ++j)
        loadFragment<RightTile, false>(columns[j], right, firstColumn(), 16 * j, depth);
#pragma unroll
      for (int i = 0; i < kWarpRows / 16; ++i) {
        Word<L> rows[4];
        loadFragment<LeftTile, true>(rows, left, firstRow(), 16 * i, depth);
#pragma unroll
        for (int j = 0; j < kWarpColumns / 8; ++j)
          multiplyFragments<L, R>(sums_[i][j], rows, columns[j / 2][j % 2 * 2], columns[j / 2][j % 2 * 2 + 1]);
      }
    }
  }

  Sum sums_[kWarpRows / 16][kWarpColumns / 8][4] = {};
  // The shuffle tells the compiler that the whole warp is in one group.
  unsigned group_ = kInGroups ? __shfl_sync(kAllLanes, threadIdx.x / 128, 0) : 0;
};

template <class Sum, class Left, class Right> struct TensorShapes {
  using Small = TensorSums<Sum, Left, Right, 64, 64, 4>;
  // Two blocks to a multiprocessor fill each other's pauses, if the cache can feed them.
  using Large = TensorSums<Sum, Left, Right, 128, sizeof(Sum) == 8 ? 64 : 256, sizeof(Sum) == 8 ? 4 : 8>;
  static constexpr double kLargeSpeedup = sizeof(Sum) == 8 ? 1.3 : 1.9;
};

} // namespace systole
