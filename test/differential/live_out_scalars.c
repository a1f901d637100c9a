// Counters and temporaries that are read after the region, also when its loops run no iteration.
#include "testing.h"

void strided_counters(const float *in, float *out, int w, int h) {
  int y = 100, x = 200, k = 300;
#pragma systole
  for (y = h - 1; y >= 2; y -= 2)
    for (x = 1; x < w - 2; x += 3) {
      out[y * w + x] = 0;
      for (k = 0; k < 3; k++)
        out[y * w + x] += in[(y - k) * w + x + k];
    }
  printf("%d %d %d\n", y, x, k);
}

double last_change;

void last_values(const double *in, double *out, int w, int h) {
  int at = -1;
  double mean = -1;
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      at = y * w + x;
      mean = (in[at - w] + in[at - 1] + in[at + 1] + in[at + w]) / 4;
      last_change = mean - in[at];
      out[at] = mean;
    }
  printf("%d %a %a\n", at, mean, last_change);
}

void set_per_row(const float *in, float *out, int w, int h) {
  float first = -1;
#pragma systole
  for (int y = 0; y < h; y++) {
    first = in[y * w];
    for (int x = 2; x < w; x++)
      out[y * w + x] = in[y * w + x] - first;
  }
  printf("%a\n", first);
}

int main(void) {
  REPORT_FILTER(strided_counters, random_floats);
  REPORT_FILTER(last_values, random_doubles);
  REPORT_FILTER(set_per_row, random_floats);
}
