// A 7 x 7 bilateral filter on 8-bit grey, with a table of range weights.
#include "program.h"

void bilateral(const uint8_t *in, uint8_t *out, int w, int h, int r) {
  std::vector<float> space((2 * r + 1) * (2 * r + 1));
  float range[256];
  for (int j = -r; j <= r; ++j)
    for (int i = -r; i <= r; ++i)
      space[(j + r) * (2 * r + 1) + i + r] = std::exp(-(i * i + j * j) / 8.f);
  for (int i = 0; i < 256; ++i)
    range[i] = std::exp(-i * i / 1800.f);
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0, total = 0;
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i) {
          const int v = in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
          const float k = space[(j + r) * (2 * r + 1) + i + r] * range[std::abs(v - in[y * w + x])];
          sum += k * v, total += k;
        }
      out[y * w + x] = uint8_t(sum / total + 0.5f); // NOLINT(bugprone-incorrect-roundings): it is not negative
    }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  uint8_t *in = pixels(n), *out = pixels(n);
  measure("bilateral", n, [&] { bilateral(in, out, w, h, 3); });
}
