// More than 2^31 cells, as an image and as a signal, in 17 GB of device memory. Too slow for the host and for the
// sanitizers, so the input is a formula, and rows at both ends and around cell 2^31 are checked against it.
// mapping: systolic
// mapping: parallel
// max-copies: 0
// sanitize: no
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr long kSide = 46401;

static float input(long i) { return static_cast<float>(i % 1021); }

void fill(float *values, long n) {
#pragma systole mapping(parallel)
  for (long i = 0; i < n; ++i)
    values[i] = input(i);
}

void filter(const float *in, float *out, long w, long h) {
#pragma systole
  for (long y = 0; y < h; ++y)
    for (long x = 0; x < w; ++x)
      out[y * w + x] = in[std::max(y - 1, 0L) * w + x] + 2 * in[std::min(y + 1, h - 1) * w + std::min(x + 1, w - 1)];
}

void neighbours(const float *in, float *out, long n) {
#pragma systole
  for (long i = 0; i < n; ++i)
    out[i] = in[std::max(i - 1, 0L)] + 4 * in[i];
}

template <class Expected> long countWrong(const float *out, Expected expected) {
  constexpr long kCrossing = (1L << 31) / kSide;
  std::vector<float> row(kSide);
  long wrong = 0;
  for (const long y : {0L, 1L, kSide / 2, kCrossing - 1, kCrossing, kCrossing + 1, kSide - 2, kSide - 1}) {
    if (cudaMemcpy(row.data(), out + y * kSide, kSide * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess)
      return -1;
    for (long x = 0; x < kSide; ++x)
      wrong += row[x] != expected(x, y);
  }
  return wrong;
}

int main() {
  constexpr long kCells = kSide * kSide, kLast = kSide - 1;
  float *in = nullptr;
  if (cudaMalloc(&in, 2 * kCells * sizeof(float)) != cudaSuccess) {
    std::fprintf(stderr, "this test needs 17 GB of device memory\n");
    return 1;
  }
  float *out = in + kCells;
  fill(in, kCells);

  filter(in, out, kSide, kSide);
  const auto filtered = [&](long x, long y) {
    return input(std::max(y - 1, 0L) * kSide + x) + 2 * input(std::min(y + 1, kLast) * kSide + std::min(x + 1, kLast));
  };
  std::printf("image: %ld wrong\n", countWrong(out, filtered));

  neighbours(in, out, kCells);
  const auto summed = [](long x, long y) { return input(std::max(y * kSide + x - 1, 0L)) + 4 * input(y * kSide + x); };
  std::printf("signal: %ld wrong\n", countWrong(out, summed));
  cudaFree(in);
}
