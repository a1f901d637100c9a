// The widest window that is promised, also on images smaller than itself.
// mapping: systolic
#include <algorithm>

#include "testing.h"

constexpr int K = 20;

void filter(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = 0; j < K; ++j)
        for (int i = 0; i < K; ++i)
          sum += weights[j * K + i] * in[std::clamp(y + j - K / 2, 0, h - 1) * w + std::clamp(x + i - K / 2, 0, w - 1)];
      out[y * w + x] = sum;
    }
}

int main() {
  float *weights = random_floats(K * K);
  REPORT_FILTER(filter, random_floats, weights);
  free(weights);
}
