// A guided filter of radius 4, built from a separable box filter.
#include "program.h"

constexpr int R = 4;
static void box(const float *in, float *t, float *out, int w, int h) {
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float s = 0;
      for (int d = -R; d <= R; ++d)
        s += in[y * w + std::clamp(x + d, 0, w - 1)];
      t[y * w + x] = s;
    }
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float s = 0;
      for (int d = -R; d <= R; ++d)
        s += t[std::clamp(y + d, 0, h - 1) * w + x];
      out[y * w + x] = s * (1.f / ((2 * R + 1) * (2 * R + 1)));
    }
}
void guided(const float *in, float *t, float *sq, float *mean, float *corr, float *a, float *b, float *ma, float *mb,
            float *out, int w, int h) {
#pragma systole scratch(t, sq, mean, corr, a, b, ma, mb)
  {
    for (int i = 0; i < w * h; ++i)
      sq[i] = in[i] * in[i];
    box(in, t, mean, w, h);
    box(sq, t, corr, w, h);
    for (int i = 0; i < w * h; ++i) {
      const float var = corr[i] - mean[i] * mean[i];
      a[i] = var / (var + 0.01f);
      b[i] = mean[i] - a[i] * mean[i];
    }
    box(a, t, ma, w, h);
    box(b, t, mb, w, h);
    for (int i = 0; i < w * h; ++i)
      out[i] = ma[i] * in[i] + mb[i];
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  float *in = field<float>(n), *out = field<float>(n), *p[8];
  for (float *&q : p)
    q = spare<float>(n);
  measure("guided", n, [&] { guided(in, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], out, w, h); });
}
