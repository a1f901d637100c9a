// Integer updates that commute, at places that the data decides, as in a histogram. Any order gives the same bits. A
// block gathers its updates in shared memory where the array is small, and then applies its totals.
#pragma once

#include <systole/device/common/cells.cuh>
#include <systole/device/common/shared.cuh>

namespace systole {

constexpr unsigned kBinningThreads = 512;
constexpr int kBinnedAtOnce = 8; // cells for each thread, whose loads are then all on their way together

/// What one statement changes for those cells.
template <class T> struct Changes {
  Index elements[kBinnedAtOnce];
  T terms[kBinnedAtOnce];
  bool isMade[kBinnedAtOnce] = {};

  __device__ __forceinline__ void set(int cell, Index element, T term) {
    elements[cell] = element, terms[cell] = term, isMade[cell] = true;
  }
};

/// The bytes of an array that each block keeps totals for, and where in its shared memory.
struct BinPlace {
  Span span;
  int offset;
};

template <int Axes> struct Binning {
  Cells<Axes> cells;
  dim3 grid;
  Block block{kBinningThreads};

  /// Few blocks, since each ends with an atomic for every bin.
  explicit Binning(const Cells<Axes> &all) : cells(all) {
    constexpr Index kCellsPerThread = 16, kMaxBlocks = 512;
    grid = dim3(blockCount(min(divideUp(all.count(), kBinningThreads * kCellsPerThread), kMaxBlocks)));
  }

  BinPlace place(Span span) {
    const Index offset = static_cast<Index>(block.sharedBytes), end = offset + divideUp(span.end - span.begin, 8) * 8;
    if (end > kSureBytes - kTableBytes)
      return {};
    block.sharedBytes = static_cast<decltype(block.sharedBytes)>(end);
    return {span, static_cast<int>(offset)};
  }

  /// A thread's cells lie kBinningThreads apart, from `first() + round * stride()` on.
  __device__ __forceinline__ Index first() const {
    return Index{blockIdx.x} * kBinningThreads * kBinnedAtOnce + threadIdx.x;
  }
  __device__ __forceinline__ Index stride() const { return Index{gridDim.x} * kBinningThreads * kBinnedAtOnce; }
};

enum class Update : std::uint8_t { Add, Min, Max, And, Or, Xor };

/// All threads of a block must make it, and flush it.
template <class T, Update How> class Bins {
  // CUDA's atomics take these types. Only an order needs the sign.
  static constexpr bool kIsSigned = std::is_signed_v<T> && (How == Update::Min || How == Update::Max);
  using Word = std::conditional_t<sizeof(T) == 4, std::conditional_t<kIsSigned, int, unsigned>,
                                  std::conditional_t<kIsSigned, long long, unsigned long long>>;
  static_assert(sizeof(Word) == sizeof(T));
  static constexpr Word kLeast = kIsSigned ? static_cast<Word>(1ULL << (8 * sizeof(T) - 1)) : 0;
  static constexpr Word kIdentity = How == Update::Max                         ? kLeast
                                    : How == Update::Min || How == Update::And ? ~kLeast
                                                                               : 0;

public:
  __device__ __forceinline__ Bins(T *array, BinPlace place)
      : array_(reinterpret_cast<Word *>(array)), totals_(reinterpret_cast<Word *>(sharedMemory() + place.offset)),
        count_(static_cast<unsigned>((place.span.end - place.span.begin) / sizeof(T))),
        first_(count_ > 0 ? reinterpret_cast<const T *>(place.span.begin) - array : 0) {
    for (unsigned bin = threadIdx.x; bin < count_; bin += kBinningThreads)
      totals_[bin] = kIdentity;
    __syncthreads(); // Any thread may update any bin.
  }

  __device__ __forceinline__ void update(const Changes<T> &changes) const {
#pragma unroll
    for (int cell = 0; cell < kBinnedAtOnce; ++cell) {
      if (!changes.isMade[cell])
        continue;
      if (const Index bin = changes.elements[cell] - first_; static_cast<std::uint64_t>(bin) < count_)
        apply(totals_ + bin, static_cast<Word>(changes.terms[cell]));
      else
        apply(array_ + changes.elements[cell], static_cast<Word>(changes.terms[cell]));
    }
  }

  /// A bin that no cell has changed is not touched: it may not exist.
  __device__ __forceinline__ void flush() const {
    __syncthreads(); // The totals are complete.
    for (unsigned bin = threadIdx.x; bin < count_; bin += kBinningThreads)
      if (totals_[bin] != kIdentity)
        apply(array_ + (first_ + bin), totals_[bin]);
  }

private:
  __device__ __forceinline__ static void apply(Word *to, Word term) {
    if constexpr (How == Update::Add)
      atomicAdd(to, term);
    else if constexpr (How == Update::Min)
      atomicMin(to, term);
    else if constexpr (How == Update::Max)
      atomicMax(to, term);
    else if constexpr (How == Update::And)
      atomicAnd(to, term);
    else if constexpr (How == Update::Or)
      atomicOr(to, term);
    else
      atomicXor(to, term);
  }

  Word *array_, *totals_;
  unsigned count_;
  Index first_;
};

} // namespace systole
