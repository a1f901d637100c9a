// A wide filter on tensor cores. One row of weights, shifted by a place in each of 16 lines, is a banded matrix, and
// its product with rows of the image filters 16 columns of each.
//
// The eight rows of a fragment lie eight apart. The fragment for one row of weights then serves the next sums down with
// the row of weights before, so the image marches through the registers and each part of it is loaded once.
#pragma once

#include <systole/product/fragments.cuh>
#include <systole/product/staged.cuh>

namespace systole {

template <class Sum, class Pixel, class Weight, int WindowRows, int WindowColumns> class BandedSums {
public:
  static constexpr int kRows = 64, kColumns = 128, kThreads = 128, kBlocks = 3;

private:
  static constexpr int kWarps = kThreads / kLanes, kSize = sizeof(Pixel), kPitch = kColumns + 1;
  // A vector is 16 bytes of a row of the image, and a product takes two.
  static constexpr int kPerVector = 16 / kSize, kProducts = (WindowColumns + 14) / (2 * kPerVector) + 1,
                       kPairs = kProducts + 1;
  static constexpr int kLead = 15, kBandWords = kLead + 2 * kPerVector * kProducts;

public:
  /// How much of the image each thread fetches.
  static constexpr int kImageRows = (kRows + WindowRows - 2) / kWarps + 1,
                       kImageColumns = (kColumns - kLanes + 2 * kPairs * kPerVector - 1) / kLanes + 1;

private:
  static constexpr int kLineBytes = kImageColumns * kLanes * kSize,
                       kImageBytes = kImageRows * kWarps * (kLineBytes + 4);

public:
  static constexpr int kMinBytes =
      max(kImageBytes + WindowRows * kBandWords * 4, kRows * kPitch * static_cast<int>(sizeof(Sum)));

  __device__ __forceinline__ explicit BandedSums(const ProductTile &tile) : tile_(tile) {
    for (int i = static_cast<int>(threadIdx.x); i < WindowRows * kBandWords; i += kThreads)
      band()[i] = 0;
    __syncthreads(); // Other threads put the weights among these zeros.
  }

  /// Word d of a row of the band holds the weights from d - kLead on, so that a fragment's words need no shifting.
  __device__ __forceinline__ static void setWeight(int tap, Weight weight) {
    auto *word = reinterpret_cast<Weight *>(band() + tap / WindowColumns * kBandWords + kLead + tap % WindowColumns);
#pragma unroll
    for (int e = 0; e < kPerWord<Weight>; ++e)
      word[e - e * kPerWord<Weight>] = weight;
  }

  /// Counted from the first that any cell reads.
  __device__ __forceinline__ int imageRow(int i) const { return tile_.rows(down(i), 2 - WindowRows); }
  __device__ __forceinline__ int imageColumn(int j) const { return tile_.columns(across(j), 2 - WindowColumns); }
  __device__ __forceinline__ static void setPixel(int i, int j, Pixel pixel) {
    reinterpret_cast<Pixel *>(line(down(i)))[across(j)] = pixel;
  }

  /// Filters the tile, and hands the sums over to cells().
  __device__ __forceinline__ void multiply() const {
    const int g = laneIndex() / 4, t = laneIndex() % 4, firstColumn = static_cast<int>(threadIdx.x) - laneIndex();
    const unsigned char *mine = line(laneIndex() % 8 * 8) + firstColumn * kSize + laneIndex() / 8 % 2 * 16;
    const uint32_t *diagonal = band() + kLead + t * kPerWord<Weight> - g;
    Sum sums[8][2][4] = {};
    uint32_t image[8 + WindowRows - 1][kPairs][2];
    __syncthreads(); // Each warp reads the weights and the pixels that others fetched.
#pragma unroll
    for (int r = -7; r < WindowRows; ++r) {
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair)
        loadMatrices<false>(image[r + 7][pair], mine + offsetOf(r + 7) + 32 * pair);
#pragma unroll
      for (int product = 0; product < (r < 0 ? 0 : kProducts); ++product) {
        const uint32_t *words = diagonal + r * kBandWords + 2 * kPerVector * product;
        const uint32_t weights[4] = {words[0], words[-8], words[kPerVector], words[kPerVector - 8]};
#pragma unroll
        for (int i = 0; i < 16; ++i) {
          const auto &row = image[r + i / 2];
          const int vector = 2 * product + i % 2 * 16 / kPerVector;
          multiplyFragments<Weight, Pixel>(sums[i / 2][i % 2], weights, row[vector / 2][vector % 2],
                                           row[(vector + 1) / 2][(vector + 1) % 2]);
        }
      }
    }
    __syncthreads(); // The sums take the place of the image.
    Sum *corner = staged() + 16 * t * kPitch + firstColumn + g;
#pragma unroll
    for (int i = 0; i < 16; ++i)
#pragma unroll
      for (int e = 0; e < 4; ++e)
        corner[(i / 2 + e % 2 * 8) * kPitch + i % 2 * 16 + e / 2 * 8] = sums[i / 2][i % 2][e];
    __syncthreads(); // Other threads finish them.
  }

  __device__ __forceinline__ StagedCells<Sum, kRows, kColumns, kPitch, kThreads> cells() const {
    return {staged(), tile_.rows, tile_.columns};
  }

private:
  __device__ __forceinline__ static int down(int i) {
    return i * kWarps + static_cast<int>(threadIdx.x / kLanes % kWarps);
  }
  __device__ __forceinline__ static int across(int j) { return j * kLanes + laneIndex(); }
  /// Rows that are eight apart start in different banks.
  __device__ __forceinline__ static int offsetOf(int row) { return row * kLineBytes + (row >> 3) * 16; }
  __device__ __forceinline__ static unsigned char *line(int row) { return tileMemory() + offsetOf(row); }
  __device__ __forceinline__ static uint32_t *band() { return reinterpret_cast<uint32_t *>(line(0) + kImageBytes); }
  __device__ __forceinline__ static Sum *staged() { return reinterpret_cast<Sum *>(line(0)); }

  ProductTile tile_;
};

} // namespace systole
