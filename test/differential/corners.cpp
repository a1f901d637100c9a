// Four stages become one kernel; the images between them never reach memory.
// mapping: systolic
// max-launches: 20
// max-copies: 30
#include <vector>

#include "testing.h"

static float window(const std::vector<float> &p, int i, int w) {
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      sum += p[i + dy * w + dx];
  return sum;
}

void corners(const float *in, float *out, int w, int h) {
  std::vector<float> gx(w * h), gy(w * h), xx(w * h), xy(w * h), yy(w * h);
#pragma systole
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        gx[y * w + x] = in[y * w + x + 1] - in[y * w + x - 1];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        gy[y * w + x] = in[(y + 1) * w + x] - in[(y - 1) * w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        xx[i] = gx[i] * gx[i], xy[i] = gx[i] * gy[i], yy[i] = gy[i] * gy[i];
      }
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x;
        const float a = window(xx, i, w), b = window(xy, i, w), c = window(yy, i, w);
        out[i] = a * c - b * b - 0.04f * (a + c) * (a + c);
      }
  }
}

int main() {
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *out = random_floats(w * h);
    corners(in, out, w, h);
    free(in), REPORT(out, w * h);
  }
}
