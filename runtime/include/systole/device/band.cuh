// Recurrences in the source's order. A warp takes a band of 32 lines, one in each lane, and lane l does cell
// t - skew * l in step t. The steps go in chunks, whose elements pass through shared memory (lines.cuh).
#pragma once

#include <systole/device/words.cuh>

namespace systole {

struct BandShape {
  int chunk, ahead, skew;
  int warmUp;     // steps before the first cell, in which the registers fill
  int margin;     // the farthest tap along a line
  int mailBytes;  // that a band leaves for the next, for each cell of a line
  bool testsRims; // whether the first and the last band must test their taps in every step
};

template <int Axes> struct Bands : BandShape {
  Cells<Axes> batches;
  Index lines, length;
  unsigned count; // in each batch
  unsigned *tickets;
  char *mail;
};

template <int Axes> class Banding {
  PostOffice office_;

public:
  const Bands<Axes> bands;
  const dim3 grid, block = kLanes;

  Banding(Call &call, const BandShape &shape, const Cells<Axes> &batches, Index lines, Index length)
      : office_(call, lines > kLanes ? batches.count() * divideUp(lines, kLanes) * length * shape.mailBytes : 0),
        bands{shape,
              batches,
              lines,
              length,
              blockCount(divideUp(lines, kLanes)),
              office_.tickets(),
              static_cast<char *>(office_.mail())},
        grid(length > 0 ? blockCount(batches.count() * bands.count) : 0) {}
};

/// Where a warp is. `Chunk`, `Ahead` and `Skew` are those of its shape.
template <int Chunk, int Ahead, int Skew> class Band {
public:
  static constexpr int kChunk = Chunk, kAhead = Ahead, kSkew = Skew;
  Index firstLine, length;
  int lines;   // of the band
  Index first; // the present chunk's first step
  bool isFirst, isLast;
  char *mail; // its own; that of the band before is `mailBytes` lower
  Index mailBytes;

  template <int Axes>
  __device__ __forceinline__ Band(const Bands<Axes> &bands, Cell<Axes> &batch) : length(bands.length) {
    const unsigned ticket =
        !bands.tickets ? blockIdx.x : __shfl_sync(kAllLanes, laneIndex() == 0 ? atomicAdd(bands.tickets, 1) : 0, 0);
    batch = bands.batches[ticket / bands.count];
    firstLine = Index{ticket % bands.count} * kLanes;
    lines = static_cast<int>(min(bands.lines - firstLine, kLanes));
    isFirst = firstLine == 0, isLast = firstLine + kLanes >= bands.lines;
    mailBytes = length * bands.mailBytes, mail = bands.mail + (bands.tickets ? ticket * mailBytes : 0);
    warmUp_ = bands.warmUp, end_ = length + Index{Skew} * (lines - 1);
    start_ = -divideUp(warmUp_, Chunk) * Chunk, first = start_ - Index{Ahead + 1} * Chunk;
    const bool isAtRim = isFirst || firstLine + 2 * kLanes > bands.lines;
    firstInner_ = Skew * (kLanes - 1) + bands.margin;
    lastInner_ = lines < kLanes || (bands.testsRims && isAtRim) ? -1 : length - bands.margin - Chunk;
  }

  /// Goes on to the next chunk, if there is one, and has these LineReaders fetch a later one.
  template <class... Readers> __device__ __forceinline__ bool advance(Readers &...readers) {
    __syncwarp(); // The chunk before has been read, and its room is free.
#pragma unroll 1
    do {
      first += Chunk;
      [[maybe_unused]] const Index wanted = first + Index{Ahead} * Chunk;
      (readers.request(wanted, wanted < end_, isInnerAt(wanted)), ...);
#if __CUDA_ARCH__ >= 800
      asm volatile("cp.async.commit_group;" ::: "memory");
#endif
    } while (first < start_);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Ahead) : "memory");
#endif
    __syncwarp(); // Each lane now reads elements that others fetched.
    return first < end_;
  }

  /// Whether every lane has a cell in every step of the chunk, and none is near an end.
  __device__ __forceinline__ bool isInner() const { return isInnerAt(first); }
  // The steps of a chunk that is not inner.
  __device__ __forceinline__ int firstStep() const { return static_cast<int>(max(-warmUp_ - first, 0)); }
  __device__ __forceinline__ int endStep() const { return static_cast<int>(min(end_ - first, Chunk)); }

  __device__ __forceinline__ Index line() const { return firstLine + laneIndex(); }
  __device__ __forceinline__ Index cell(int step, int lane = laneIndex()) const { return first + (step - Skew * lane); }
  __device__ __forceinline__ bool hasLine() const { return laneIndex() < lines; }
  __device__ __forceinline__ bool has(int step, int lane = laneIndex()) const {
    return lane < lines && static_cast<uint64_t>(cell(step, lane)) < static_cast<uint64_t>(length);
  }

private:
  __device__ __forceinline__ bool isInnerAt(Index step) const { return step >= firstInner_ && step <= lastInner_; }

  int warmUp_, firstInner_;
  Index start_, end_, lastInner_;
};

} // namespace systole
