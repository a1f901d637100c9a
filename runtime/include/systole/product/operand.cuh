// One step's worth of an operand in shared memory, and the copies that fill it.
//
// A tile lies the way that its array does, so that it can be filled by 16-byte copies that bypass the registers. It is
// cut into lines of 128 bytes, and the vectors of each line are permuted so that neither a walk along a line nor one
// across lines meets a bank twice. Hopper's tensor cores read this layout directly.
#pragma once

#include <systole/device/common/copy_groups.cuh>
#include <systole/product/grid.cuh>

#include <type_traits>

namespace systole {

/// Which way consecutive elements of an operand run: along the sum, or along its own rows or columns.
enum class Along : std::uint8_t { Depth, Side };

template <class T, Along Way> struct Operand {
  using Element = T;
  static constexpr bool kAlongDepth = Way == Along::Depth;
};

template <class Kind, int Sides> struct OperandTile : Kind {
  using Element = typename Kind::Element;
  static constexpr int kSize = sizeof(Element), kSides = Sides, kDepth = 128 / kSize, kBytes = Sides * 128;

  /// In bytes. Each bit of `side` and of `depth` flips bits of its own, so that offsets can be joined.
  __device__ __forceinline__ static constexpr int offsetOf(int side, int depth) {
    constexpr int kLine = min(Sides, kDepth);
    const int plain =
        kSize * (Kind::kAlongDepth ? side * kDepth + depth : (side / kLine * kDepth + depth) * kLine + side % kLine);
    const int line = plain >> 7 & 7;
    // Fragments that are gathered element by element take 32 bytes from each of four lines at once.
    constexpr bool kIsGathered = kSize == 8 || (!Kind::kAlongDepth && kSize != 2);
    return plain ^ (kIsGathered ? (line & 3) << 1 | line >> 2 : line) << 4;
  }

  /// The offset of the sum of two places with no bit in common. Most of a constant `b` ends up in the instruction.
  __device__ __forceinline__ static constexpr int join(int a, int b) { return (a ^ (b & 0x70)) + (b & ~0x70); }
};

/// The calling thread's part in filling a tile: kCount pieces of kWidth elements.
template <class Tile, int Threads, int Width> class Pieces {
  using T = typename Tile::Element;
  static constexpr int kPerLine = (Tile::kAlongDepth ? Tile::kDepth : Tile::kSides) / Width;
  static_assert(Threads % kPerLine == 0, "a thread keeps its place along the lines");

public:
  static constexpr int kWidth = Width, kCount = Tile::kSides * Tile::kDepth / Width / Threads;

  __device__ __forceinline__ Pieces(unsigned char *tile, Stretch sides, Stretch terms)
      : tile_(tile), sides_(sides), terms_(terms), thread_(threadIdx.x % Threads) {
#ifdef __CUDA_ARCH__
    if (Width == 1) // Hoisted out of the loop over steps, so many addresses would crowd out the sums.
      asm volatile("" : "+r"(thread_));
#endif
  }

  /// The row or column at which piece `i` starts.
  template <int Axes> __device__ __forceinline__ Cell<Axes> find(int i, const Numbering<Axes> &sides) const {
    return sides[sides_(sideOf(thread_) + sideOf(i * Threads), Tile::kAlongDepth ? 1 : Width)];
  }
  /// Where that row or column starts in memory.
  __device__ __forceinline__ const T *line(int /*i*/, const T *start) const { return start; }
  /// The number of the term at which it starts.
  __device__ __forceinline__ int term(int i) const { return terms_(depth(i), Tile::kAlongDepth ? Width : 1); }
  /// The same, but also past the last term, which spares the test for an address that is then not used.
  __device__ __forceinline__ Index anyTerm(int i) const {
    return Index{terms_.first + depthOf(thread_)} + depthOf(i * Threads);
  }

  /// Starts to copy piece `i`, or to clear it unless `holds`.
  __device__ __forceinline__ void copy(int i, const T *from, bool holds = true) const {
    constexpr int kBytes = Width * Tile::kSize;
    holds = holds && depthOf(i * Threads) < terms_.left - depthOf(thread_);
#if __CUDA_ARCH__ >= 800
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(place(i)));
    if constexpr (kBytes == 16)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(holds ? 16 : 0));
    else if constexpr (kBytes >= 4)
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from), "n"(kBytes),
                   "r"(holds ? kBytes : 0));
    else
      *reinterpret_cast<std::conditional_t<kBytes == 1, uint8_t, uint16_t> *>(place(i)) = loadNarrow(from, holds);
#else
    struct alignas(kBytes) Piece {
      T elements[Width];
    };
    const Piece piece = holds ? *reinterpret_cast<const Piece *>(from) : Piece{};
    startCopy(reinterpret_cast<Piece *>(place(i)), &piece);
#endif
  }

  __device__ __forceinline__ void set(int i, T value) const {
    *reinterpret_cast<T *>(place(i)) = depth(i) < terms_.left ? value : T();
  }

private:
#if __CUDA_ARCH__ >= 800
  /// Under a predicate: behind branches, each load would have to arrive before the next began.
  __device__ __forceinline__ static uint16_t loadNarrow(const T *from, bool holds) {
    uint16_t bits = 0;
    if constexpr (sizeof(T) == 1)
      asm("{.reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.u8 %0, [%1];}" : "+h"(bits) : "l"(from), "r"(+holds));
    else
      asm("{.reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.u16 %0, [%1];}" : "+h"(bits) : "l"(from), "r"(+holds));
    return bits;
  }
#endif

  __device__ __forceinline__ static int sideOf(unsigned piece) {
    return static_cast<int>(Tile::kAlongDepth ? piece / kPerLine : piece % kPerLine * Width);
  }
  __device__ __forceinline__ static int depthOf(unsigned piece) {
    return static_cast<int>(Tile::kAlongDepth ? piece % kPerLine * Width : piece / kPerLine);
  }
  __device__ __forceinline__ int depth(int i) const { return depthOf(thread_) + depthOf(i * Threads); }
  __device__ __forceinline__ unsigned char *place(int i) const {
    return tile_ + Tile::join(Tile::offsetOf(sideOf(thread_), depthOf(thread_)),
                              Tile::offsetOf(sideOf(i * Threads), depthOf(i * Threads)));
  }

  unsigned char *tile_;
  Stretch sides_, terms_;
  unsigned thread_;
};

/// A tile that is to be filled.
template <class Tile, int Threads> struct EmptyTile {
  unsigned char *bytes;
  Stretch sides, terms;

  __device__ __forceinline__ Pieces<Tile, Threads, 1> elements() const { return {bytes, sides, terms}; }
};

/// Where each of a thread's vectors lies along the side, which is the same in every step. A kernel passes once over
/// `locating()` to fill it, and from then on the code that would work out the places again is dead.
template <class Tile, int Threads, int Axes> class VectorPlaces {
  using T = typename Tile::Element;
  using Vectors = Pieces<Tile, Threads, 16 / Tile::kSize>;

  template <bool Locates> struct Pass : Vectors {
    VectorPlaces &places;

    __device__ __forceinline__ Cell<Axes> find(int i, const Numbering<Axes> &sides) const {
      Cell<Axes> &cell = places.cells_[Tile::kAlongDepth ? i : 0];
      if constexpr (Locates) {
        cell = Vectors::find(i, sides);
#pragma unroll
        for (Index &coordinate : cell.at)
          pin(coordinate);
      }
      return cell;
    }
    __device__ __forceinline__ const T *line(int i, [[maybe_unused]] const T *start) const {
      const T *&line = places.lines_[Tile::kAlongDepth ? i : 0];
      if constexpr (Locates)
        pin(line = start);
      return line;
    }
    __device__ __forceinline__ void copy([[maybe_unused]] int i, [[maybe_unused]] const T *from,
                                         [[maybe_unused]] bool holds = true) const {
      if constexpr (!Locates)
        Vectors::copy(i, from, holds);
    }
  };

public:
  __device__ __forceinline__ VectorPlaces(const EmptyTile<Tile, Threads> &first, const Numbering<Axes> &)
      : first_(first) {}

  __device__ __forceinline__ Pass<true> locating() { return {{first_.bytes, first_.sides, first_.terms}, *this}; }
  __device__ __forceinline__ Pass<false> in(const EmptyTile<Tile, Threads> &tile) {
    return {{tile.bytes, tile.sides, tile.terms}, *this};
  }

private:
  /// Keeps the compiler from computing the value again in each step, to save a register.
  template <class Value> __device__ __forceinline__ static void pin([[maybe_unused]] Value &value) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+l"(value));
#endif
  }

  EmptyTile<Tile, Threads> first_;
  Cell<Axes> cells_[Vectors::kCount] = {};
  const T *lines_[Vectors::kCount] = {};
};

} // namespace systole
