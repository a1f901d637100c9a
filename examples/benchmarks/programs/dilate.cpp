// A dilation of 8-bit grey by a 25 x 25 square, in two passes with a run-time radius.
#include "program.h"

void dilate(const uint8_t *in, uint8_t *t, uint8_t *out, int w, int h, int r) {
#pragma systole scratch(t)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        uint8_t m = 0;
        for (int i = std::max(x - r, 0); i <= std::min(x + r, w - 1); ++i)
          m = std::max(m, in[y * w + i]);
        t[y * w + x] = m;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        uint8_t m = 0;
        for (int j = std::max(y - r, 0); j <= std::min(y + r, h - 1); ++j)
          m = std::max(m, t[j * w + x]);
        out[y * w + x] = m;
      }
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  uint8_t *in = pixels(n), *t = spare<uint8_t>(n), *out = pixels(n);
  measure("dilate-25", n, [&] { dilate(in, t, out, w, h, 12); });
}
