// A 5 x 5 binary erosion that leaves its window at the first dark pixel.
#include "program.h"

void erode(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      bool bright = true;
      for (int j = -2; j <= 2 && bright; ++j)
        for (int i = -2; i <= 2; ++i)
          if (in[(y + j) * w + x + i] < 10) {
            bright = false;
            break;
          }
      out[y * w + x] = bright ? 255 : 0;
    }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  uint8_t *in = pixels(n), *out = pixels(n);
  measure("erode", n, [&] { erode(in, out, w, h); });
}
