// A tile of sums on its way through shared memory. However the lanes held them, here a warp takes whole rows, so what
// follows the sum reads and writes consecutive addresses, and its code need not be unrolled for every sum.
#pragma once

#include <systole/device/common/tiling.cuh>
#include <systole/product/grid.cuh>

namespace systole {

/// The block's dynamic shared memory, aligned as Hopper's tensor cores need it.
__device__ __forceinline__ unsigned char *tileMemory() {
#ifdef SYSTOLE_EMULATOR
  return emulator::dynamicSharedMemory;
#else
  extern __shared__ __align__(1024) unsigned char tileBytes[];
  return tileBytes;
#endif
}

enum class Finish : std::uint8_t {
  Any,
  Whole,    // no cell is past an edge
  Rechecked // one by one, because some must be summed again as the source has it
};

/// The calling thread's cells, in kRounds rounds of kCount. All of a round's loads can be in flight at once.
template <class Sum, int Rows, int Columns, int Pitch, int Threads, Finish How = Finish::Any> class StagedCells {
  static constexpr int kAcross = Columns / kLanes, kWarps = Threads / kLanes;
  template <Finish Other> using As = StagedCells<Sum, Rows, Columns, Pitch, Threads, Other>;

public:
  static constexpr bool kRechecks = How == Finish::Rechecked;
  static constexpr int kCount = kRechecks ? 1 : 16, kRounds = Rows * Columns / Threads / kCount;

  __device__ __forceinline__ StagedCells(Sum *sums, Stretch rows, Stretch columns)
      : sums_(sums), rows_(rows), columns_(columns) {}

  __device__ __forceinline__ int row(int round, int i) const { return numberIn(rows_, down(round, i)); }
  __device__ __forceinline__ int column(int round, int i) const { return numberIn(columns_, across(round, i)); }
  __device__ __forceinline__ bool has(int round, int i) const {
    return How == Finish::Whole || (down(round, i) < rows_.left && across(round, i) < columns_.left);
  }
  __device__ __forceinline__ Sum &sum(int round, int i) const {
    return sums_[down(round, i) * Pitch + across(round, i)];
  }

  /// Whether some sum is a NaN or, if asked, a zero.
  __device__ __forceinline__ bool anyInDoubt(bool zeros) const {
    bool any = false;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round)
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Sum value = sum(round, i);
        any |= value != value || (zeros && value == 0);
      }
    return any;
  }

  __device__ __forceinline__ bool isWhole() const { return rows_.left >= Rows && columns_.left >= Columns; }
  __device__ __forceinline__ As<Finish::Whole> whole() const { return {sums_, rows_, columns_}; }
  __device__ __forceinline__ As<Finish::Rechecked> rechecked() const { return {sums_, rows_, columns_}; }

private:
  __device__ __forceinline__ static int numberIn(Stretch stretch, int offset) {
    return How == Finish::Whole ? stretch.first + offset : stretch(offset);
  }
  __device__ __forceinline__ static int down(unsigned round, unsigned i) {
    return static_cast<int>((round * kCount + i) / kAcross * kWarps + threadIdx.x / kLanes);
  }
  __device__ __forceinline__ static int across(unsigned round, unsigned i) {
    return static_cast<int>((round * kCount + i) % kAcross * kLanes) + laneIndex();
  }

  Sum *sums_;
  Stretch rows_, columns_;
};

} // namespace systole
