// Wider windows of a variable size share a kernel, which skips the taps that they lack.
#include "testing.h"

#include <algorithm>
#include <initializer_list>

namespace {

constexpr int kWidth = 150, kHeight = 40, kCells = kWidth * kHeight;

void separable(const float *in, float *rows, float *out, int w, int h, const float *k, int r) {
#pragma systole scratch(rows)
  {
    for (int y = 0; y < h; ++y)
      for (int x = r; x < w - r; ++x) {
        float sum = 0;
        for (int i = r; i >= -r; --i)
          sum += k[r + i] * in[y * w + x - i];
        rows[y * w + x] = sum;
      }
    for (int y = 0; y < h; ++y)
      for (int x = r; x < w - r; ++x) {
        float sum = 0;
        for (int j = 0; j < 2 * r + 1; ++j)
          sum += k[j] * rows[std::clamp(y + j - r, 0, h - 1) * w + x];
        out[y * w + x] = sum;
      }
  }
}

void clipped(const float *in, float *out, int w, int h, int size) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float most = -1;
      int count = 0;
      for (int i = std::max(x - size / 2, 0); i < std::min(x - size / 2 + size, w) && most < 0.95f; ++i)
        most = std::max(most, in[y * w + i]), ++count;
      out[y * w + x] = most + count;
    }
}

} // namespace

int main() {
  for (const int r : {5, 7, 8, 15, 16}) {
    float *in = random_floats(kCells), *rows = random_floats(kCells), *out = random_floats(kCells);
    float *k = random_floats(2 * r + 1);
    separable(in, rows, out, kWidth, kHeight, k, r);
    print_digest("separable", out, kCells * sizeof *out);
    clipped(in, out, kWidth, kHeight, 2 * r);
    REPORT(out, kCells), free(in), free(rows), free(k);
  }
}
