// A block's way through the depth of a product. While it multiplies one step's tiles, the next two are on their way.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/product/operand.cuh>
#include <systole/product/staged.cuh>

namespace systole {

/// `Stages` pairs of tiles take turns, and the host offers room for `MaxStages`. The finished sums reuse that memory.
template <class Sum, class LeftTile, class RightTile, int Threads, int Stages = 3, int MaxStages = 3> class Pipeline {
  static constexpr int kStageBytes = LeftTile::kBytes + RightTile::kBytes;
  static_assert(LeftTile::kDepth == RightTile::kDepth, "both operands have elements of one size");

protected:
  static constexpr int kPitch = RightTile::kSides + 8; // Four rows of a fragment then meet no bank twice.

public:
  static constexpr int kRows = LeftTile::kSides, kColumns = RightTile::kSides, kDepth = LeftTile::kDepth;
  static constexpr int kThreads = Threads, kAhead = 2;
  static constexpr int kMinBytes = max(3 * kStageBytes, kRows * kPitch * static_cast<int>(sizeof(Sum))),
                       kMaxBytes = max(MaxStages * kStageBytes, kMinBytes);

  __device__ __forceinline__ explicit Pipeline(const ProductTile &tile) : tile_(tile) {}

  __device__ __forceinline__ int steps() const { return static_cast<int>((tile_.terms + (kDepth - 1U)) / kDepth); }
  /// Those of this step and all later ones.
  __device__ __forceinline__ int termsFrom(int step) const { return tile_.terms - step * kDepth; }

  __device__ __forceinline__ EmptyTile<LeftTile, Threads> left(int step) const {
    return {leftBytes(step), tile_.rows, {step * kDepth, termsFrom(step)}};
  }
  __device__ __forceinline__ EmptyTile<RightTile, Threads> right(int step) const {
    return {rightBytes(step), tile_.columns, {step * kDepth, termsFrom(step)}};
  }

  /// Ends the copies for one step. Every step needs it, even one that copies nothing.
  __device__ __forceinline__ static void commit() { commitCopies(); }

  /// Waits for the oldest step's tiles.
  __device__ __forceinline__ static void await() {
    awaitCopies<kAhead - 1>();
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (Stages > 3) // A warpgroup's product reads through this proxy.
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads(); // Each thread reads what others copied, and the next copies replace what others have read.
  }

  __device__ __forceinline__ StagedCells<Sum, kRows, kColumns, kPitch, Threads> cells() const {
    return {staged(), tile_.rows, tile_.columns};
  }

protected:
  __device__ __forceinline__ static unsigned char *leftBytes(unsigned step) {
    return tileMemory() + step % Stages * kStageBytes;
  }
  __device__ __forceinline__ static unsigned char *rightBytes(int step) { return leftBytes(step) + LeftTile::kBytes; }
  __device__ __forceinline__ static Sum *staged() { return reinterpret_cast<Sum *>(tileMemory()); }

private:
  ProductTile tile_;
};

} // namespace systole
