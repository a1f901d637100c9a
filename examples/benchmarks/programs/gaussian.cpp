// A separable Gaussian with a run-time sigma on interleaved 8-bit RGB.
#include "program.h"

void gaussian(const uint8_t *in, float *tmp, uint8_t *out, int w, int h, float sigma) {
  const int r = int(std::ceil(3 * sigma));
  std::vector<float> k(2 * r + 1);
  float total = 0;
  for (int i = -r; i <= r; ++i)
    total += k[i + r] = std::exp(-i * i / (2 * sigma * sigma));
  for (float &v : k)
    v /= total;
#pragma systole scratch(tmp)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int c = 0; c < 3; ++c) {
          float s = 0;
          for (int i = -r; i <= r; ++i)
            s += k[i + r] * in[(y * w + std::clamp(x + i, 0, w - 1)) * 3 + c];
          tmp[(y * w + x) * 3 + c] = s;
        }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int c = 0; c < 3; ++c) {
          float s = 0;
          for (int i = -r; i <= r; ++i)
            s += k[i + r] * tmp[(std::clamp(y + i, 0, h - 1) * w + x) * 3 + c];
          out[(y * w + x) * 3 + c] = uint8_t(std::clamp(s + 0.5f, 0.f, 255.f));
        }
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  for (int sigma : {1, 2}) {
    uint8_t *in = pixels(3 * n), *out = pixels(3 * n);
    float *tmp = spare<float>(3 * n);
    measure(sigma == 1 ? "gaussian-7" : "gaussian-13", n, [&] { gaussian(in, tmp, out, w, h, sigma); });
  }
}
