// A Band's way to memory. Each lane works along a line of its own, but a warp must load and store neighbouring elements
// together, whichever way they lie. So a chunk passes through shared memory, as [line][step].
#pragma once

#include <systole/device/recurrence/band.cuh>
#include <systole/device/stencil/reader.cuh>

namespace systole {

/// An array as a band sees it: the element of a line in a step.
template <class T> struct Skewed {
  T *origin;
  Index lineStride, stepStride;

  template <class Band>
  __device__ __forceinline__ Skewed(const Band &band, T *first, Index lineStride, Index cellStride)
      : origin(first + band.firstLine * lineStride), lineStride(lineStride - Band::kSkew * cellStride),
        stepStride(cellStride) {}
  __device__ __forceinline__ T *at(int line, Index step) const {
    return origin + line * lineStride + step * stepStride;
  }

  /// Calls visit(line, step, element) for a chunk from `corner` on, with neighbouring lanes at neighbouring elements.
  template <int Lines, int Chunk, bool AlongCells, int Unroll, class Visit>
  __device__ __forceinline__ void share(T *corner, Visit visit) const {
    if constexpr (AlongCells) {
      const int step = laneIndex() % Chunk, firstLine = laneIndex() / Chunk;
      T *element = corner + firstLine * lineStride + step * stepStride;
#pragma unroll Unroll
      for (int line = 0; line < Lines; line += kLanes / Chunk, element += kLanes / Chunk * lineStride)
        if (line + kLanes / Chunk <= Lines || line + firstLine < Lines)
          visit(line + firstLine, step, element);
    } else {
#pragma unroll
      for (int firstLine = 0; firstLine < Lines; firstLine += kLanes) {
        const int line = firstLine + laneIndex();
        T *element = corner + line * lineStride;
#pragma unroll Unroll
        for (int step = 0; step < Chunk; ++step, element += stepStride)
          if (firstLine + kLanes <= Lines || line < Lines)
            visit(line, step, element);
      }
    }
  }
};

/// Gives each step what an array held `Lead` steps ahead, in the lines that are from `Min` to `Max` after the
/// lane's. With `OnlyBorder`, it does so only in chunks that are not inner.
template <class T, class Band, int Min, int Max, int Lead, bool AlongCells, bool OnlyBorder = false>
class LineReader : public Mover {
  static constexpr int kLines = kLanes + Max - Min, kChunk = Band::kChunk;

public:
  struct Memory {
    T slots[Band::kAhead + 1][kLines][kChunk + 1]; // The odd pitch keeps the lanes in different banks.
  };

  /// `first` is the element of the nest's first cell. Elements outside the span are never read.
  __device__ __forceinline__ LineReader(Memory &memory, const Band &band, const T *first, Index lineStride,
                                        Index cellStride, Span span)
      : memory_(counted(memory)), band_(band), array_(band, first, lineStride, cellStride), span_(span) {}

  __device__ __forceinline__ T at(int line, int step) const {
    return memory_.slots[band_.slot][laneIndex() + line - Min][step];
  }

  __device__ __forceinline__ void load(Index first, int slot) const {
    if (OnlyBorder && band_.isInner(first))
      return;
    auto &chunk = memory_.slots[slot];
    const T *corner = array_.at(Min, first + Lead);
    if (liesWithin(span_, corner, corner + 1, array_.lineStride * (kLines - 1), array_.stepStride * (kChunk - 1), 0))
      array_.template share<kLines, kChunk, AlongCells, kLines>(
          corner, [&](int line, int s, const T *from) { copy(chunk[line][s], from); });
    else
      array_.template share<kLines, kChunk, AlongCells, 4>(corner, [&](int line, int s, const T *from) {
        isWithin(span_, from) ? copy(chunk[line][s], from) : void(chunk[line][s] = T());
      });
  }

private:
  __device__ __forceinline__ static void copy(T &to, const T *from) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) >= 4)
      asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2;" ::"r"(
                       static_cast<unsigned>(__cvta_generic_to_shared(&to))),
                   "l"(from), "n"(sizeof(T)));
    else
#endif
      startCopy(&to, from);
  }

  Memory &memory_;
  const Band &band_;
  Skewed<const T> array_;
  Span span_;
};

/// Collects a chunk's results, and stores them unless they are `Masked`. Those of the band's last `Depth` lines also go
/// to the next band, `exchangeAt` bytes for each cell into its part of the inter-block buffer.
template <class T, class Band, bool AlongCells, int Depth = 0, bool Masked = false> class LineWriter : public Mover {
  static constexpr int kChunk = Band::kChunk;

public:
  struct Memory {
    T sides[2][Depth + kLanes][kChunk + 1]; // lines of the band before, and then its own
  };

  __device__ __forceinline__ LineWriter(Memory &memory, const Band &band, T *first, Index lineStride, Index cellStride,
                                        Span span = {}, int exchangeAt = 0)
      : memory_(counted(memory)), band_(band), array_(band, first, lineStride, cellStride), span_(span),
        exchangeAt_(exchangeAt * band.length) {}

  __device__ __forceinline__ void put(int step, T value) const {
    memory_.sides[band_.side][Depth + laneIndex()][step] = value;
  }

  /// The last result of the line that is `back` before the lane's, given what a shuffle made of it.
  __device__ __forceinline__ Register<T> before(int back, int step, Register<T> shuffled) const {
    const Register<T> received = memory_.sides[band_.side][Depth + min(laneIndex() - back, -1)][step];
    return laneIndex() < back ? received : shuffled;
  }

  __device__ __forceinline__ void send() const {
    __syncwarp(); // Each lane takes results that another put.
    for (int row = 0, step = laneIndex(); !band_.isLast && row < Depth && step < kChunk; ++row)
      if (const int line = kLanes - Depth + row; band_.hasCell(line, band_.first + step))
        exchange(band_.exchange, row)[Band::cellOf(line, band_.first + step)].publish(
            memory_.sides[band_.side][Depth + line][step], band_.sweep + 1);
  }

  /// Waits for what the band before computes in the steps just before a chunk's. Outside the nest, the array stands in.
  __device__ __forceinline__ void receive(Index first, int side) const {
    const Index step = first + laneIndex() - 1;
#pragma unroll
    for (int line = -Depth; line < 0; ++line) {
      const bool isWanted = laneIndex() < kChunk, isExchanged = isWanted && !band_.isFirst && band_.hasCell(line, step);
      const T *element = array_.at(line, step);
      T value = isWanted && !isExchanged && isWithin(span_, element) ? *element : T();
      Flagged<T>::wait(isExchanged
                           ? exchange(band_.exchange - band_.exchangeBytes, Depth + line) + Band::cellOf(line, step)
                           : nullptr,
                       value, band_.sweep + 1);
      if (isWanted)
        memory_.sides[side][Depth + line][laneIndex()] = value;
    }
  }

  __device__ __forceinline__ void store(Index first, int side) const {
    if (Masked)
      return;
    const auto &chunk = memory_.sides[side];
    T *corner = array_.at(0, first);
    if (band_.isInner(first))
      array_.template share<kLanes, kChunk, AlongCells, 16>(
          corner, [&](int line, int s, T *to) { *to = chunk[Depth + line][s]; });
    else
      array_.template share<kLanes, kChunk, AlongCells, 8>(corner, [&](int line, int s, T *to) {
        const T value = chunk[Depth + line][s];
        if (band_.hasCell(line, first + s))
          *to = value;
      });
  }

private:
  __device__ __forceinline__ Flagged<T> *exchange(char *ofBand, int row) const {
    return reinterpret_cast<Flagged<T> *>(ofBand + exchangeAt_) + row * band_.length;
  }

  Memory &memory_;
  const Band &band_;
  Skewed<T> array_;
  Span span_;
  Index exchangeAt_;
};

} // namespace systole
