// Non-local means: a 7 x 7 search and 5 x 5 patches.
#include "program.h"

void nlmeans(const float *in, float *out, int w, int h, float strength) {
  auto at = [&](int y, int x) { return in[std::clamp(y, 0, h - 1) * w + std::clamp(x, 0, w - 1)]; };
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0, total = 0;
      for (int dy = -3; dy <= 3; ++dy)
        for (int dx = -3; dx <= 3; ++dx) {
          float d = 0;
          for (int j = -2; j <= 2; ++j)
            for (int i = -2; i <= 2; ++i) {
              const float e = at(y + j, x + i) - at(y + dy + j, x + dx + i);
              d += e * e;
            }
          const float k = 1 / (1 + d * d * strength);
          sum += k * at(y + dy, x + dx), total += k;
        }
      out[y * w + x] = sum / total;
    }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  float *in = field<float>(n), *out = field<float>(n);
  measure("nl-means", n, [&] { nlmeans(in, out, w, h, 0.5f); });
}
