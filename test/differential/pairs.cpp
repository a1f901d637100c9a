// Cells of 8 and 16 bits share a register where their intervals allow it, with the source's results.
// mapping: systolic
#include "testing.h"

#include <algorithm>
#include <cstdlib>

namespace {

constexpr int kWidth = 600, kHeight = 12, kCells = kWidth * kHeight;

// The greatest sum is 65408, which just fits.
void binomial(uint8_t *in, uint8_t *out, int w, int h) {
  static const int k[5] = {1, 4, 6, 4, 1};
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w / 3; ++x)
      for (int c = 0; c < 3; ++c) {
        int sum = 128;
        for (int j = -2; j <= 2; ++j)
          for (int i = -2; i <= 2; ++i)
            sum += k[j + 2] * k[i + 2] * in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w / 3 - 1) * 3 + c];
        out[y * w + x * 3 + c] = sum >> 8;
      }
}

// This one's does not.
void heavier(uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w - 1; ++x)
      out[y * w + x] = (64 * in[y * w + x - 1] + 130 * in[y * w + x] + 64 * in[y * w + x + 1]) >> 9;
}

void edges(uint8_t *in, uint8_t *out, int w, int h) {
  const int threshold = w / 2;
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const uint8_t *p = in + y * w + x;
      const int gx = p[1 - w] + 2 * p[1] + p[1 + w] - p[-1 - w] - 2 * p[-1] - p[-1 + w];
      const int gy = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[-w + 1];
      const int strength = std::abs(gx) + std::abs(gy);
      out[y * w + x] = strength > threshold ? std::min(strength >> 2, 255) : gx >> 3;
    }
}

// The halo is wider than a lane's pairs.
void dilate(uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole cells(4)
  for (int y = 0; y < h; ++y)
    for (int x = 7; x < w - 7; ++x) {
      int8_t most = -100;
      for (int i = -7; i <= 7; ++i)
        most = std::max(most, static_cast<int8_t>(in[y * w + x + i]));
      out[y * w + x] = most;
    }
}

void life(uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole steps(2)
  for (int t = 0; t < 5; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        int around = 0;
        for (int j = -1; j <= 1; ++j)
          for (int i = -1; i <= 1; ++i)
            around += in[(y + j) * w + x + i] & 1;
        out[y * w + x] = around == 3 || (around == 4 && in[y * w + x] % 2 != 0);
      }
    std::swap(in, out);
  }
}

} // namespace

int main() {
  static uint8_t in[kCells], out[kCells];
  for (const auto run : {binomial, heavier, edges, dilate, life}) {
    for (int i = 0; i < kCells; ++i)
      in[i] = i % kWidth < 40 ? 255 : next_random();
    run(in, out, kWidth, kHeight);
    print_digest("out", out, sizeof out);
  }
}
