// A 3 x 3 median of 8-bit grey by std::nth_element, with a clamped border.
#include "program.h"

void median(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      uint8_t v[9];
      int n = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          v[n++] = in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
      std::nth_element(v, v + 4, v + 9);
      out[y * w + x] = v[4];
    }
}

int main() {
  const int w = sized(8192, 70), h = sized(8192, 14), n = w * h;
  uint8_t *in = pixels(n), *out = pixels(n);
  measure("median", n, [&] { median(in, out, w, h); });
}
