// Time steps of a star of radius R in REAL: a weight per tap, taps in memory order, a pointer swap, a fixed border.
#include <utility>

void star2d_steps(REAL *in, REAL *out, int w, int h, int steps, const REAL *weights) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = R; y < h - R; ++y)
      for (int x = R; x < w - R; ++x) {
        REAL sum = 0;
        for (int d = -R; d < 0; ++d)
          sum += weights[R + d] * in[(y + d) * w + x];
        for (int d = -R; d <= R; ++d)
          sum += weights[2 * R + d] * in[y * w + x + d];
        for (int d = 1; d <= R; ++d)
          sum += weights[3 * R + d] * in[(y + d) * w + x];
        out[y * w + x] = sum;
      }
    std::swap(in, out);
  }
}
