// A zero border by ?:, by an unsigned comparison, and by skipping rows and counting the taps inside.
// mapping: systolic
#include <math.h>

#include "testing.h"

void by_ternary(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
          float value = y + j >= 0 && y + j < h && x + i >= 0 && x + i < w ? in[(y + j) * w + x + i] : 0.0f;
          sum += value * weights[3 * j + i + 4];
        }
      out[y * w + x] = sum;
    }
}

void by_unsigned_compare(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) {
          int v = y + j - 2, u = x + i - 2;
          if ((unsigned)v < (unsigned)h && (unsigned)u < (unsigned)w)
            sum += weights[5 * j + i] * in[v * w + u];
        }
      out[y * w + x] = sum;
    }
}

void mean_of_taps_inside(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      double sum = 0;
      int count = 0;
      for (int v = y - 1; v <= y + 1; v++) {
        if (v < 0 || v >= h)
          continue;
        for (int u = x - 2; u <= x + 2; u++) {
          if (u < 0 || u >= w)
            continue;
          sum += in[v * w + u];
          count++;
        }
      }
      out[y * w + x] = sum / count;
    }
}

int main(void) {
  float *weights = random_floats(25);
  REPORT_FILTER(by_ternary, random_floats, weights);
  REPORT_FILTER(by_unsigned_compare, random_floats, weights);
  REPORT_FILTER(mean_of_taps_inside, random_doubles);
  // A skipped tap is not a tap times zero: that would put NaNs along the top and the left.
  weights[0] = INFINITY;
  REPORT_FILTER(by_unsigned_compare, random_floats, weights);
  free(weights);
}
