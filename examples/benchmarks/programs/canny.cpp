// Canny without hysteresis, on 8-bit grey.
#include "program.h"

void canny(const uint8_t *in, uint8_t *s, int16_t *mag, uint8_t *dir, uint8_t *out, int w, int h, int low, int high) {
  static const int k[5] = {1, 4, 6, 4, 1};
#pragma systole scratch(s, mag, dir)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        int sum = 128;
        for (int j = -2; j <= 2; ++j)
          for (int i = -2; i <= 2; ++i)
            sum += k[j + 2] * k[i + 2] * in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
        s[y * w + x] = sum >> 8;
      }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        const int gx = s[i - w + 1] - s[i - w - 1] + 2 * (s[i + 1] - s[i - 1]) + s[i + w + 1] - s[i + w - 1];
        const int gy = s[i + w - 1] - s[i - w - 1] + 2 * (s[i + w] - s[i - w]) + s[i + w + 1] - s[i - w + 1];
        const int ax = std::abs(gx), ay = std::abs(gy);
        mag[i] = ax + ay;
        dir[i] = 5 * ay < 2 * ax ? 0 : 5 * ax < 2 * ay ? 2 : (gx ^ gy) >= 0 ? 1 : 3;
      }
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x;
        int a, b;
        switch (dir[i]) {
        case 0:
          a = mag[i - 1], b = mag[i + 1];
          break;
        case 1:
          a = mag[i - w - 1], b = mag[i + w + 1];
          break;
        case 2:
          a = mag[i - w], b = mag[i + w];
          break;
        default:
          a = mag[i - w + 1], b = mag[i + w - 1];
        }
        out[i] = mag[i] <= a || mag[i] < b || mag[i] < low ? 0 : mag[i] < high ? 128 : 255;
      }
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  uint8_t *in = pixels(n), *s = spare<uint8_t>(n), *dir = spare<uint8_t>(n), *out = pixels(n);
  int16_t *mag = spare<int16_t>(n);
  measure("canny", n, [&] { canny(in, s, mag, dir, out, w, h, 40, 100); });
}
