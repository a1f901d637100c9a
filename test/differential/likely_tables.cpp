// Tables of offsets that are not constant to the compiler, as they were declared and after a change.
#include "testing.h"

#include <array>
#include <utility>
#include <vector>

constexpr int kW = 140, kH = 90, kCells = kW * kH;

int dx[] = {-1, 0, 1, -1, 1, -1, 0, 1}, dy[] = {-1, -1, -1, 0, 0, 1, 1, 1};
signed char moves[4][2] = {{0, -1}, {0, 1}, {-1, 0}, {1, 1}};

struct Shifts {
  std::vector<short> across = {-1, 1, 0, 0, 1};
};

void globals(const float *in, float *out, int w, int h, const Shifts &shifts) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      float sum = 0;
      for (int k = 0; k < 8; ++k)
        sum += float(k + dx[k]) * in[(y + dy[k]) * w + x + dx[k]];
      for (int k = 0; k < 4; ++k)
        sum -= in[(y + moves[k][0]) * w + x + moves[k][1]] * in[y * w + x + shifts.across[k]];
      out[y * w + x] = sum;
    }
}

// The table keeps the first pitch.
void flat(const uint8_t *in, uint8_t *out, int w, int h, bool narrows) {
  const int offsets[] = {-w - 1, -w, -w + 1, -1, 1, w - 1, w, w + 1};
  if (narrows && w > 2)
    --w, --h;
#pragma systole mapping(systolic)
  for (int y = 2; y < h - 2; ++y)
    for (int x = 1; x < w - 1; ++x) {
      int pattern = 0;
      for (int k = 0; k < 8; ++k)
        pattern |= (in[y * w + x + offsets[k]] > in[y * w + x]) << k;
      out[y * w + x] = uint8_t(pattern);
    }
}

struct Lattice {
  int cx[3] = {0, 1, -1};
  std::array<int, 3> cy;
  int w = kW, h = kH;
  float *now = random_floats(3 * kCells), *next = random_floats(3 * kCells);

  Lattice() : cy{1, 0, -1} {}

  // The host turns a direction round while steps wait to be merged.
  void stream(int steps, int turn) {
#pragma systole steps(2) // fused
    for (int t = 0; t < steps; ++t) {
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          for (int q = 0; q < 3; ++q)
            next[(q * h + y) * w + x] = 0.9f * now[(q * h + (y - cy[q] + h) % h) * w + (x - cx[q] + w) % w];
      std::swap(now, next);
      if (t == turn) {
        printf("turning after step %d\n", t);
        cx[1] = -cx[1];
      }
    }
  }
};

int main() {
  Shifts shifts;
  REPORT_FILTER(globals, random_floats, shifts);
  dy[7] = 0;
  REPORT_FILTER(globals, random_floats, shifts);
  dy[7] = 1, shifts.across = {1, -1, 0, 1};
  REPORT_FILTER(globals, random_floats, shifts);
  shifts.across = {-1, 1, 0, 0}; // The element that it has lost is never read.
  shifts.across.shrink_to_fit();
  REPORT_FILTER(globals, random_floats, shifts);
  for (const bool narrows : {false, true})
    REPORT_FILTER(flat, random_bytes, narrows);
  Lattice lattice;
  lattice.stream(14, 10), lattice.stream(14, 2);
  REPORT(lattice.now, 3 * kCells), REPORT(lattice.next, 3 * kCells);
}
