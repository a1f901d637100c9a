// Recurrences in the source's order. A block takes a band of 32 lines. In its first warp, lane l does cell t - skew * l
// of line l in step t. The steps go in chunks, and the other warps move each chunk's elements to and from shared memory
// (lines.cuh), so that nothing holds the first one up.
//
// Several sweeps over the same cells may be under way at once, each following the one before through the arrays.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/device/common/words.cuh>

// Where the lines lie side by side in memory, two neighbouring bands keep in step, and so reach it in longer runs.
#if __CUDA_ARCH__ >= 900
#define SYSTOLE_PAIRED __cluster_dims__(2)
#else
#define SYSTOLE_PAIRED
#endif

namespace systole {

struct BandShape {
  int warmUp;        // steps before the first cell, in which the registers fill
  int lead;          // the most steps ahead that an old value is read
  int margin;        // how near an end of the nest the taps must be tested; zero if they never are
  int exchangeBytes; // that a band leaves for the next, for each cell of a line
  bool isPaired;
};

template <int Axes> struct Bands : BandShape {
  Cells<Axes> batches;
  Index lines, length;
  unsigned count, ofSweep; // in each batch, and in all
  int sweeps;
  unsigned *tickets;
  char *exchange;
  volatile Index *stored; // by ticket: how many steps' results are in the arrays
};

enum BandWarp { kComputingWarp, kLoadingWarp, kStoringWarp, kReceivingWarp, kBandWarps };
constexpr int kBandThreads = kBandWarps * kLanes;

template <int Axes> class Banding {
public:
  Bands<Axes> bands;
  const dim3 grid, block;

  Banding(Call &call, const BandShape &shape, const Cells<Axes> &batches, Index lines, Index length, int sweeps = 1)
      : bands{shape,
              batches,
              lines,
              length,
              blockCount(divideUp(lines, kLanes)),
              blockCount(batches.count() * divideUp(lines, kLanes)),
              sweeps,
              nullptr,
              nullptr,
              nullptr},
        grid(length > 0 ? blockCount(Index{bands.ofSweep} * sweeps + (shape.isPaired ? bands.ofSweep % 2 : 0)) : 0),
        block(kLanes * (shape.exchangeBytes > 0 ? kBandWarps : kReceivingWarp)),
        exchangeBytes_(bands.count > 1 ? bands.ofSweep * length * shape.exchangeBytes : 0),
        interBlock_(call, exchangeBytes_ + (sweeps > 1 ? grid.x * Index{sizeof(Index)} : 0)) {
    bands.tickets = interBlock_.tickets(), bands.exchange = static_cast<char *>(interBlock_.exchange());
    bands.stored = sweeps > 1 ? static_cast<Index *>(offset(interBlock_.exchange(), exchangeBytes_)) : nullptr;
  }

private:
  Index exchangeBytes_;
  InterBlockBuffer interBlock_;
};

/// What a Band asks of each LineReader and LineWriter, for the chunk that starts at `first`.
struct Mover {
  __device__ __forceinline__ void load(Index /*first*/, int /*slot*/) const {}
  __device__ __forceinline__ void receive(Index /*first*/, int /*side*/) const {}
  __device__ __forceinline__ void store(Index /*first*/, int /*side*/) const {}
};

/// Where a block is. It loads `Ahead` chunks of `Chunk` steps ahead.
template <int Chunk, int Ahead, int Skew> class Band {
public:
  static constexpr int kChunk = Chunk, kAhead = Ahead, kSkew = Skew;
  Index firstLine, length;
  int lines;
  bool isFirst, isLast;
  unsigned sweep;
  char *exchange; // its own; that of the band before is `exchangeBytes` lower
  Index exchangeBytes;
  // The present chunk: its first step, and which buffers hold its inputs and its results.
  Index first;
  int slot = Ahead, side = 1;

  template <int Axes>
  __device__ __forceinline__ Band(const Bands<Axes> &bands, Cell<Axes> &batch) : length(bands.length) {
    isPaired_ = bands.isPaired;
    unsigned ticket = blockIdx.x;
    if (bands.tickets) {
      __shared__ unsigned taken;
      if (threadIdx.x == 0)
        counted(taken) = atomicAdd(bands.tickets, 1);
      meet(); // The ticket is there.
      ticket = taken;
    }
    const unsigned number = ticket % bands.ofSweep;
    sweep = ticket / bands.ofSweep, batch = bands.batches[number / bands.count];
    firstLine = Index{number % bands.count} * kLanes;
    lines = static_cast<int>(min(bands.lines - firstLine, kLanes));
    if (isPaired_ && ticket == bands.ofSweep) // It only makes up a pair.
      lines = 0, sweep = 0;
    isFirst = firstLine == 0, isLast = firstLine + kLanes >= bands.lines;
    exchangeBytes = bands.count > 1 ? length * bands.exchangeBytes : 0,
    exchange = bands.exchange + number * exchangeBytes;
    stored_ = bands.stored ? bands.stored + ticket : nullptr, ofSweep_ = bands.ofSweep, lead_ = bands.lead;
    warmUp_ = bands.warmUp, end_ = length + Index{Skew} * (lines - 1);
    first = -divideUp(warmUp_ + Chunk, Chunk) * Chunk;
    const bool isNearRim = bands.margin > 0 && (isFirst || firstLine + Index{2} * kLanes > bands.lines);
    firstInner_ = Skew * (kLanes - 1) + bands.margin;
    lastInner_ = lines < kLanes || isNearRim ? -1 : length - bands.margin - Chunk;
  }

  __device__ __forceinline__ bool moves() const { return warp() != kComputingWarp; }

  /// Goes on to the next chunk, if there is one. Its inputs are then there, and the results before are handed over.
  __device__ __forceinline__ bool advance() {
    first += Chunk, slot = slot == Ahead ? 0 : slot + 1, side ^= 1;
    meet();
    return first < end_;
  }

  /// All that the other warps do.
  template <class... Movers> __device__ __forceinline__ void move(const Movers &...movers) {
    if (warp() == kLoadingWarp) {
      for (int i = 0; i < Ahead; ++i)
        load(first + Index{i + 1} * Chunk, i, movers...);
      while (awaitCopies<Ahead - 1>(), advance())
        load(first + Index{Ahead} * Chunk, slot == 0 ? Ahead : slot - 1, movers...);
    } else if (warp() == kStoringWarp) {
      for (bool more = advance(); more;) {
        more = advance();
        (movers.store(first - Chunk, side ^ 1), ...);
        announce(more ? first : INT64_MAX);
      }
    } else {
      do
        (movers.receive(first + Chunk, side ^ 1), ...);
      while (advance());
    }
  }

  /// Whether every lane has a cell in every step of a chunk, and none is near an end.
  __device__ __forceinline__ bool isInner(Index chunk) const { return chunk >= firstInner_ && chunk <= lastInner_; }
  __device__ __forceinline__ bool isInner() const { return isInner(first); }
  // The steps of a chunk that is not inner.
  __device__ __forceinline__ int firstStep() const { return static_cast<int>(max(-warmUp_ - first, 0)); }
  __device__ __forceinline__ int endStep() const { return static_cast<int>(min(end_ - first, Chunk)); }

  __device__ __forceinline__ Index line() const { return firstLine + laneIndex(); }
  __device__ __forceinline__ bool hasLine() const { return laneIndex() < lines; }
  __device__ __forceinline__ Index cell(int step) const { return cellOf(laneIndex(), first + step); }
  __device__ __forceinline__ bool has(int step) const { return hasCell(laneIndex(), first + step); }

  __device__ __forceinline__ static Index cellOf(int line, Index step) { return step - Index{Skew} * line; }
  __device__ __forceinline__ bool hasCell(int line, Index step) const {
    return line < lines && static_cast<uint64_t>(cellOf(line, step)) < static_cast<uint64_t>(length);
  }

private:
  __device__ __forceinline__ static int warp() { return static_cast<int>(threadIdx.x / kLanes); }

  /// Unlike __syncthreads, the warps may reach it from different places.
  __device__ __forceinline__ void meet() const {
#ifdef __CUDA_ARCH__
    __syncwarp();
    asm volatile("bar.sync 0;" ::: "memory");
#else
    __syncthreads();
#endif
#if __CUDA_ARCH__ >= 900
    if (isPaired_)
      asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;");
#endif
  }

  template <class... Movers>
  __device__ __forceinline__ void load(Index chunk, int into, const Movers &...movers) const {
    if (chunk < end_) {
      if (sweep > 0)
        followSweepBefore(chunk + Chunk + lead_);
      (movers.load(chunk, into), ...);
    }
    commitCopies();
  }

  /// Waits until the sweep before has stored this step in this band and the next, and so has read what they exchange
  /// too.
  __device__ __forceinline__ void followSweepBefore(Index step) const {
    const int next = isLast ? 0 : laneIndex() % 2;
    while (__any_sync(kAllLanes, (stored_ - ofSweep_)[next] <= max(step - Index{Skew} * kLanes * next, 0))) {
    }
    __syncwarp(); // No lane loads before both are known to be there.
    fence();
  }

  __device__ __forceinline__ void announce(Index steps) const {
    if (!stored_)
      return;
    __syncwarp(); // Every lane has made its stores.
    fence();
    if (laneIndex() == 0)
      *stored_ = steps;
  }

  int warmUp_, lead_, firstInner_;
  unsigned ofSweep_;
  bool isPaired_;
  Index end_, lastInner_;
  volatile Index *stored_;
};

} // namespace systole
