// Integer windows are regrouped by rows, and sorted by short networks, with the source's results.
// mapping: systolic
#include "testing.h"

#include <algorithm>
#include <functional>

namespace {

constexpr int kWidth = 150, kHeight = 30, kCells = kWidth * kHeight;

void binomial(const uint8_t *in, int *out, int w, int h) {
  static const int k[5] = {1, -4, 6, 4, 1};
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      int sum = 128;
      int8_t wrapped = 3;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i) {
          sum -= k[j + 2] * k[i + 2] * in[(y + j) * w + x + i];
          wrapped += in[(y + j) * w + x + i];
        }
      out[y * w + x] = (sum >> 3) + wrapped;
    }
}

void extremes(const uint8_t *in, int *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      uint8_t most = 9, cut = 0;
      int8_t least = 100;
      for (int j = -2; j <= 2; ++j)
        for (int i = -1; i <= 2; ++i) {
          const uint8_t v = in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
          most = std::max(most, v);
          least = std::min<int>(least, static_cast<int8_t>(v));
          cut = std::max<int>(cut, 3 * v); // which does not fit, so the order matters
        }
      out[y * w + x] = most + 256 * least + 65536 * cut;
    }
}

void erode(const uint8_t *in, int *out, int w, int h) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      bool bright = true;
      for (int j = -2; j <= 2 && bright; ++j)
        for (int i = -2; i <= 2 && bright; ++i)
          bright = in[(y + j) * w + x + i] >= 8;
      out[y * w + x] = bright;
    }
}

template <int kRows, int kColumns, class Order> void ranks(const uint8_t *in, int *out, int w, int h) {
#pragma systole
  for (int y = 0; y + kRows <= h; ++y)
    for (int x = 0; x + kColumns <= w; ++x) {
      uint8_t v[kRows * kColumns];
      for (int j = 0; j < kRows; ++j)
        for (int i = 0; i < kColumns; ++i)
          v[j * kColumns + i] = in[(y + j) * w + x + i];
      std::sort(v, v + kRows * kColumns, Order());
      unsigned all = 0;
      for (const uint8_t value : v)
        all = 31 * all + value;
      out[y * w + x] = static_cast<int>(all);
    }
}

} // namespace

int main() {
  static uint8_t in[kCells];
  static int out[kCells];
  std::generate(in, in + kCells, next_random);
  for (const auto run :
       {binomial, extremes, erode, ranks<3, 3, std::less<>>, ranks<5, 5, std::greater<>>, ranks<2, 7, std::less<>>}) {
    run(in, out, kWidth, kHeight);
    print_digest("out", out, sizeof out);
  }
}
