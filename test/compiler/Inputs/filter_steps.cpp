// Time steps of a K x K filter with a clamped border.
#include <algorithm>
#include <utility>

#ifndef K
#define K 3
#endif

void smooth(float *in, float *out, int w, int h, int steps, const float *weights) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int j = 0; j < K; ++j)
          for (int i = 0; i < K; ++i)
            sum +=
                weights[j * K + i] * in[std::clamp(y + j - K / 2, 0, h - 1) * w + std::clamp(x + i - K / 2, 0, w - 1)];
        out[y * w + x] = sum;
      }
    std::swap(in, out);
  }
}
