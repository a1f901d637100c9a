// Lattices that push their values around a torus merge as those that pull do.
// option: --steps=2
// option: --mapping=systolic
#include "testing.h"

#include <initializer_list>

namespace {

constexpr int kEast[5] = {0, 1, 0, -1, 0}, kSouth[5] = {0, 0, 1, 0, -1}, kOpposite[5] = {0, 3, 4, 1, 2};
constexpr int kRows = 40, kColumns = 32;

void of_structs(float *f, float *g, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int k = 0; k < 5; ++k)
          g[(y * w + x) * 5 + k] = 0.75f * f[(y * w + x) * 5 + k] + 0.25f * f[(y * w + x) * 5];
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int k = 0; k < 5; ++k)
          f[((y + kSouth[k] + h) % h * w + (x + kEast[k] + w) % w) * 5 + k] = g[(y * w + x) * 5 + k];
  }
}

// Its rows are as short as a large struct.
void of_constant_size(float (*f)[kColumns][5], float (*g)[kColumns][5], const uint8_t (*solid)[kColumns], int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < kRows; ++y)
      for (int x = 0; x < kColumns; ++x)
        for (int k = 0; k < 5; ++k)
          g[y][x][k] = solid[y][x] < 40 ? f[y][x][kOpposite[k]] : 0.5f * (f[y][x][k] + f[y][x][0]);
    for (int y = 0; y < kRows; ++y)
      for (int x = 0; x < kColumns; ++x)
        for (int k = 0; k < 5; ++k)
          f[(y + kSouth[k] + kRows) % kRows][(x + kEast[k]) & (kColumns - 1)][k] = g[y][x][k];
  }
}

void by_conditions(float *right, float *left, float *next_right, float *next_left, int n, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i) {
      const float mean = 0.5f * (right[i] + left[i]) + static_cast<float>(i % 3);
      next_right[i + 1 == n ? 0 : i + 1] = 0.5f * (right[i] + mean);
      next_left[i == 0 ? n - 1 : i - 1] = 0.5f * (left[i] - mean);
    }
    for (int i = 0; i < n; ++i)
      right[i] = next_right[i], left[i] = next_left[i];
  }
}

} // namespace

int main() {
  for (const int size : {0, 1, 3, 6}) {
    const int w = SIZES[size][0], h = SIZES[size][1], n = w * h;
    float *f = random_floats(5 * n), *g = random_floats(5 * n);
    of_structs(f, g, w, h, 7);
    by_conditions(f, f + n, g, g + n, n, 7);
    REPORT(f, 5 * n), REPORT(g, 5 * n);
  }
  constexpr int kCells = kRows * kColumns;
  float *f = random_floats(5 * kCells), *g = random_floats(5 * kCells);
  uint8_t *solid = random_bytes(kCells);
  using Row = float[kColumns][5];
  of_constant_size(reinterpret_cast<Row *>(f), reinterpret_cast<Row *>(g),
                   reinterpret_cast<const uint8_t (*)[kColumns]>(solid), 15);
  REPORT(f, 5 * kCells), REPORT(g, 5 * kCells), free(solid);
}
