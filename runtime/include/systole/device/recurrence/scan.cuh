// Scans, in one pass over memory. A block takes a tile of one line: serially within a lane, by Kogge-Stone across the
// lanes, and then across its warps. It gets the total of the tiles before it from an inter-block buffer. Tiles form
// fixed groups of 32, whose totals are combined one after another, so the grouping does not depend on which block is
// first.
#pragma once

#include <systole/device/common/words.cuh>

namespace systole {

constexpr int kMaxScanWarps = 8, kMaxScanThreads = kMaxScanWarps * kLanes;

/// T is as for a reduction, and N the cells of a lane.
template <class T, int N, int Axes> struct ScanShape {
  Cells<Axes> lines;
  Index length;
  int warps;
  unsigned tiles; // of each line
  unsigned *tickets = nullptr;
  Flagged<T> *exchange = nullptr;

  ScanShape(const Cells<Axes> &all, Index cells)
      : lines(all), length(cells), warps(static_cast<int>(min(max(divideUp(cells, N * kLanes), 1), kMaxScanWarps))),
        tiles(blockCount(divideUp(cells, Index{warps} * N * kLanes))) {}

  SYSTOLE_INLINE Index exchangePerLine() const { return tiles > 1 ? tiles + tiles / kLanes : 0; }
};

template <class T, int N, int Axes> class Scanning {
public:
  ScanShape<T, N, Axes> shape;
  const dim3 grid, block;

  Scanning(Call &call, const Cells<Axes> &lines, Index length)
      : shape(lines, length), grid(blockCount(lines.count() * shape.tiles)), block(blockCount(shape.warps * kLanes)),
        interBlock_(call, lines.count() * shape.exchangePerLine() * Index{sizeof(Flagged<T>)}) {
    shape.tickets = interBlock_.tickets(), shape.exchange = static_cast<Flagged<T> *>(interBlock_.exchange());
  }

private:
  InterBlockBuffer interBlock_;
};

template <class T, int N, int Axes> class ScanTile {
public:
  Cell<Axes> line;
  Index first; // The lane's cell c is c * 32 further along the line, so that loads and stores are coalesced.

  __device__ __forceinline__ explicit ScanTile(const ScanShape<T, N, Axes> &shape) : tiles_(shape.tiles) {
    unsigned ticket = blockIdx.x;
    if (shape.tickets) {
      if (threadIdx.x == 0)
        shared().ticket = atomicAdd(shape.tickets, 1);
      __syncthreads(); // The ticket is there.
      ticket = shared().ticket;
    }
    // The last line first, so that a pass that follows finds the first ones in the cache.
    line = shape.lines[gridDim.x / tiles_ - 1 - ticket / tiles_];
    number_ = ticket % tiles_;
    exchange_ = shape.exchange + ticket / tiles_ * shape.exchangePerLine();
    first = Index{number_} * blockDim.x * N + static_cast<int>(threadIdx.x / kLanes * N * kLanes) + laneIndex();
    left_ = static_cast<int>(min(shape.length - first, N * kLanes + 1));
    isFull_ = Index{number_ + 1} * blockDim.x * N <= shape.length;
  }

  __device__ __forceinline__ bool isFull() const { return isFull_; }
  __device__ __forceinline__ bool has(int c) const { return c * kLanes < left_; }
  __device__ __forceinline__ bool endsLine(int c) const { return c * kLanes + 1 == left_; }

  /// Waits for a value that is being loaded from where the line's last tile will store.
  template <class Value> __device__ __forceinline__ Value loaded(Value value) const {
    shared().sink[threadIdx.x] = Words<Value>::of(value).words[0];
    return value;
  }

  __device__ __forceinline__ void put(int c, const T &term) const { write(c * (kLanes + 1) + laneIndex(), term); }
  /// After scan(): the total of the cells before this one in the line.
  __device__ __forceinline__ T before(int c) const { return read(c * (kLanes + 1) + laneIndex()); }

  /// The terms wait in shared memory, where each lane takes N in a row.
  __device__ __forceinline__ void scan() const {
    const unsigned warp = threadIdx.x / kLanes;
    const int row = laneIndex() * N + laneIndex() * N / kLanes;
#pragma unroll 1
    for (int c = N - 1; c >= 0 && !has(c); --c)
      put(c, {});
    __syncwarp(); // Each lane now takes terms that others put.
    T mine = read(row);
#pragma unroll
    for (int c = 1; c < N; ++c)
      mine = combine(mine, read(row + c));
    mine = scanLanes(mine);
    if (laneIndex() == kLanes - 1)
      counted(shared()).warps[warp] = Words<T>::of(mine);
    const T lanesBefore = fromLane(mine, laneIndex() - 1);
    __syncthreads(); // Every warp's total is there.

    if (warp == 0) {
      const bool isWarp = threadIdx.x < blockDim.x / kLanes;
      const T upTo = scanLanes(isWarp ? shared().warps[threadIdx.x].value() : T{}),
              before = fromLane(upTo, laneIndex() - 1);
      const T tilesBefore = tiles_ > 1 ? lookBack(fromLane(upTo, kLanes - 1)) : T{};
      if (isWarp)
        shared().warps[threadIdx.x] = Words<T>::of(threadIdx.x > 0 ? combine(tilesBefore, before) : tilesBefore);
    }
    __syncthreads(); // Each warp's place now holds the total before it.

    T total = shared().warps[warp].value();
    total = laneIndex() > 0 ? combine(total, lanesBefore) : total;
#pragma unroll
    for (int c = 0; c < N; ++c) {
      const T term = read(row + c);
      write(row + c, total), total = combine(total, term);
    }
    __syncwarp(); // Each lane now takes totals that others wrote.
  }

private:
  static constexpr uint32_t kOwnTotal = 1, kTotalSoFar = 2;

  struct Shared {
    uint32_t cells[kMaxScanWarps][Words<T>::kCount]
                  [N * kLanes + N]; // with a gap after every 32, so that no two lanes share a bank
    Words<T> warps[kMaxScanWarps];
    volatile uint32_t sink[kMaxScanThreads];
    unsigned ticket;
  };
  __device__ __forceinline__ static Shared &shared() {
    __shared__ Shared memory;
    return memory;
  }

  __device__ __forceinline__ static T read(int place) {
    Words<T> all;
#pragma unroll
    for (int i = 0; i < Words<T>::kCount; ++i)
      all.words[i] = shared().cells[threadIdx.x / kLanes][i][place];
    return all.value();
  }

  __device__ __forceinline__ static void write(int place, const T &value) {
    const Words<T> all = Words<T>::of(value);
#pragma unroll
    for (int i = 0; i < Words<T>::kCount; ++i)
      shared().cells[threadIdx.x / kLanes][i][place] = all.words[i];
  }

  /// Posts the tile's own total, and gives that of the tiles before it.
  __device__ __forceinline__ T lookBack(const T &own) const {
    const int group = static_cast<int>(number_ / kLanes), rank = static_cast<int>(number_ % kLanes);
    Flagged<T> *groups = exchange_ + tiles_;
    if (laneIndex() == 0)
      exchange_[number_].publish(own);
    // Lane l reads the group that is 32 - l back. Before the first group, the total so far is the identity.
    const int other = group - kLanes + laneIndex();
    T value = {};
    const auto peek = [&] { return other < 0 ? kTotalSoFar : groups[other].peek(value); };
    uint32_t stamp = peek();

    T ofTile = {};
    Flagged<T>::wait(laneIndex() < rank ? &exchange_[group * kLanes + laneIndex()] : nullptr, ofTile);
    const T inGroup = combineLanes(ofTile);
    const bool endsGroup = rank == kLanes - 1 && laneIndex() == 0;
    const T ofGroup = combine(inGroup, own);
    if (endsGroup)
      groups[group].publish(ofGroup, kOwnTotal);

    unsigned soFar = 0;
    while ((soFar = __ballot_sync(kAllLanes, stamp == kTotalSoFar)) <= __ballot_sync(kAllLanes, stamp == 0))
      stamp = peek();
    int lane = kLanes - 1;
    while ((soFar >> lane & 1) == 0)
      --lane;
    T total = fromLane(value, lane);
    while (++lane < kLanes)
      total = combine(total, fromLane(value, lane));
    if (endsGroup)
      groups[group].publish(combine(total, ofGroup), kTotalSoFar);
    return combine(total, inGroup);
  }

  unsigned tiles_, number_;
  Flagged<T> *exchange_;
  int left_;
  bool isFull_;
};

} // namespace systole
