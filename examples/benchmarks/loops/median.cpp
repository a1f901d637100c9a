// A 3 x 3 median on 8-bit grey, by the usual network of 19 exchanges. The border is untouched.
#include <algorithm>
#include <cstdint>

static void order(uint8_t &a, uint8_t &b) {
  const uint8_t low = std::min(a, b);
  b = std::max(a, b);
  a = low;
}

void median(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      uint8_t p[9];
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i)
          p[3 * j + i] = in[(y + j - 1) * w + x + i - 1];
      order(p[1], p[2]), order(p[4], p[5]), order(p[7], p[8]);
      order(p[0], p[1]), order(p[3], p[4]), order(p[6], p[7]);
      order(p[1], p[2]), order(p[4], p[5]), order(p[7], p[8]);
      order(p[0], p[3]), order(p[5], p[8]), order(p[4], p[7]);
      order(p[3], p[6]), order(p[1], p[4]), order(p[2], p[5]);
      order(p[4], p[7]), order(p[4], p[2]), order(p[6], p[4]);
      order(p[4], p[2]);
      out[y * w + x] = p[4];
    }
}
