// Integer boxes separate into rows, whose sums slide, at constant and variable sizes.
// mapping: systolic
#include "testing.h"

#include <algorithm>

namespace {

constexpr int kWidth = 110, kHeight = 37, kCells = kWidth * kHeight;

// The columns are the outer loop, and the box shrinks at the border.
void threshold(const uint8_t *in, int *out, int w, int h, int r) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      int sum = 5, count = 0;
      uint8_t most = 200;
      for (int i = std::max(x - r, 0); i <= std::min(x + r, w - 1); ++i)
        for (int j = y - r; j <= y + r; ++j)
          if (j >= 0 && j < h) {
            sum -= in[j * w + i], ++count;
            most = std::max(most, in[j * w + i]);
          }
      out[y * w + x] = sum / count * 256 + most;
    }
}

void mixed(const uint8_t *in, int *out, int w, int h, int r) {
  const int k[3] = {r, -2 * r, 7};
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 9; x < w - 9; ++x) {
      int weighted = in[y * w + x], least = 300, disc = 0;
      uint8_t all = 255, parity = 1, wrapped = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -9; i <= 9; ++i) {
          const uint8_t v = in[(y + j) * w + x + i];
          weighted += k[j + 1] * (i + r) * v;
          all &= v | 0x7e, parity ^= v, wrapped += v;
          if (v > 240 + r) // A row may have none.
            least = std::min<int>(least, v);
          if (i * i + 20 * j * j < 50) // which is no box
            disc += v;
        }
      out[y * w + x] = weighted + 3 * least + 5 * all + 7 * parity + 11 * wrapped + 13 * disc;
    }
}

void slide(const uint8_t *in, int *out, int w, int h, int) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 7; x < w - 7; ++x) {
      int squares = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -7; i <= 7; ++i)
          squares += in[(y + j) * w + x + i] * in[(y + j) * w + x + i];
      out[y * w + x] = squares;
    }
}

void slideTwice(const uint8_t *in, int *out, int w, int h, int) {
  static uint16_t rows[kCells];
  static uint8_t means[kCells];
#pragma systole
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        int sum = 0;
        for (int j = -1; j <= 1; ++j)
          for (int i = -6; i <= 6; ++i)
            sum += in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
        rows[y * w + x] = sum;
      }
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w; ++x)
        means[y * w + x] = (rows[y * w + x] + rows[(y - 1) * w + x]) >> 7;
  }
  std::copy(means, means + kCells, out);
}

} // namespace

int main() {
  static uint8_t in[kCells];
  static int out[kCells];
  std::generate(in, in + kCells, next_random);
  for (const int radius : {5, 7, 15}) {
    threshold(in, out, kWidth, kHeight, radius);
    print_digest("threshold", out, sizeof out);
  }
  for (const auto run : {mixed, slide, slideTwice}) {
    run(in, out, kWidth, kHeight, 13);
    print_digest("out", out, sizeof out);
  }
}
