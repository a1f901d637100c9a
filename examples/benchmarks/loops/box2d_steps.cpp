// Time steps of a box of K x K points in REAL: a weight per tap, taps in memory order, a pointer swap, a fixed border.
#include <utility>

void box2d_steps(REAL *in, REAL *out, int w, int h, int steps, const REAL *weights) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = K / 2; y < h - (K - 1) / 2; ++y)
      for (int x = K / 2; x < w - (K - 1) / 2; ++x) {
        REAL sum = 0;
        for (int j = 0; j < K; ++j)
          for (int i = 0; i < K; ++i)
            sum += weights[j * K + i] * in[(y + j - K / 2) * w + x + i - K / 2];
        out[y * w + x] = sum;
      }
    std::swap(in, out);
  }
}
