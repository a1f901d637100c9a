// A 5-point sweep. With RESIDUAL, it returns the largest change.
#include <cmath>

float jacobi(const float *in, float *out, int w, int h) {
  float change = 0;
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      out[i] = 0.2F * (in[i - w] + in[i - 1] + in[i] + in[i + 1] + in[i + w]);
#ifdef RESIDUAL
      change = std::fmax(change, std::fabs(out[i] - in[i]));
#endif
    }
  return change;
}
