// C's conversions: sqrt and 0.2 are double on float data. Counters and a scalar are read afterwards.
// mapping: systolic
// mapping: parallel
#include <math.h>

#include "testing.h"

void slope(const float *z, float *out, int w, int h) {
  int i = -7, j = -9;
  float last = -1;
#pragma systole
  for (i = 1; i < h; i++)
    for (j = 1; j < w; j++) {
      float dx = z[i * w + j] - z[i * w + j - 1], dy = z[i * w + j] - z[(i - 1) * w + j];
      last = 0.2 * z[i * w + j] + 1 / sqrt(0.01f + dx * dx + dy * dy);
      out[i * w + j] = last;
    }
  printf("%d %d %a\n", i, j, last);
}

int main(void) {
  FOR_SIZES(w, h) {
    float *z = random_floats(w * h), *out = random_floats(w * h);
    slope(z, out, w, h);
    free(z), REPORT(out, w * h);
  }
}
