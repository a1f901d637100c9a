// An unsharp mask on planar RGB floats.
#include "program.h"

void unsharp(const float *in, float *gray, float *by, float *ratio, float *out, int w, int h) {
  float k[4];
  for (int i = 0; i < 4; ++i)
    k[i] = std::exp(-i * i / 4.5f) / 3.76f;
#pragma systole scratch(gray, by, ratio)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        gray[y * w + x] = 0.299f * in[y * w + x] + 0.587f * in[(h + y) * w + x] + 0.114f * in[(2 * h + y) * w + x];
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float s = 0;
        for (int d = -3; d <= 3; ++d)
          s += k[std::abs(d)] * gray[std::clamp(y + d, 0, h - 1) * w + x];
        by[y * w + x] = s;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float s = 0;
        for (int d = -3; d <= 3; ++d)
          s += k[std::abs(d)] * by[y * w + std::clamp(x + d, 0, w - 1)];
        ratio[y * w + x] = (2 * gray[y * w + x] - s) / (gray[y * w + x] + 0.01f);
      }
    for (int c = 0; c < 3; ++c)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          out[(c * h + y) * w + x] = ratio[y * w + x] * in[(c * h + y) * w + x];
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  float *in = field<float>(3 * n), *a = spare<float>(n), *b = spare<float>(n), *c = spare<float>(n),
        *out = field<float>(3 * n);
  measure("unsharp", n, [&] { unsharp(in, a, b, c, out, w, h); });
}
