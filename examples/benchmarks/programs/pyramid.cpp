// One level of a Laplacian pyramid: blur and halve, then double and subtract.
#include "program.h"

void level(const float *in, float *rows, float *small, float *detail, int w, int h) {
  const int sw = w / 2, sh = h / 2;
  const float k[5] = {1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
#pragma systole scratch(rows)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < sw; ++x) {
        float s = 0;
        for (int d = -2; d <= 2; ++d)
          s += k[d + 2] * in[y * w + std::clamp(2 * x + d, 0, w - 1)];
        rows[y * sw + x] = s;
      }
    for (int y = 0; y < sh; ++y)
      for (int x = 0; x < sw; ++x) {
        float s = 0;
        for (int d = -2; d <= 2; ++d)
          s += k[d + 2] * rows[std::clamp(2 * y + d, 0, h - 1) * sw + x];
        small[y * sw + x] = s;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const int x0 = std::min(x / 2, sw - 1), x1 = std::min((x + 1) / 2, sw - 1), y0 = std::min(y / 2, sh - 1),
                  y1 = std::min((y + 1) / 2, sh - 1);
        detail[y * w + x] = in[y * w + x] - 0.25f * (small[y0 * sw + x0] + small[y0 * sw + x1] + small[y1 * sw + x0] +
                                                     small[y1 * sw + x1]);
      }
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  float *in = field<float>(n), *rows = spare<float>(n / 2), *small = field<float>(n / 4), *detail = field<float>(n);
  measure("pyramid", n, [&] { level(in, rows, small, detail, w, h); });
}
