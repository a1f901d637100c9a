// Nests with one parallel loop and one that must run in order, on the inside or on the outside.
#include "testing.h"

void smooth_along_rows(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    out[y * w] = in[y * w];
    for (int x = 1; x < w; x++)
      out[y * w + x] = out[y * w + x - 1] + 0.25f * (in[y * w + x] - out[y * w + x - 1]);
  }
}

void accumulate_down_columns(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = 0.5 * out[(y - 1) * w + x] + in[y * w + x];
}

void row_sums(const float *in, float *sums, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    sums[y] = 0;
    for (int x = 0; x < w; x++)
      sums[y] += in[y * w + x];
  }
}

void there_and_back(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    for (int x = 1; x < w; x++)
      out[y * w + x] = in[y * w + x] - 0.3f * out[y * w + x - 1];
    for (int x = w - 2; x >= 0; x--)
      out[y * w + x] -= 0.4f * out[y * w + x + 1];
  }
}

int main(void) {
  REPORT_FILTER(smooth_along_rows, random_floats);
  REPORT_FILTER(accumulate_down_columns, random_doubles);
  REPORT_FILTER(row_sums, random_floats);
  REPORT_FILTER(there_and_back, random_floats);
}
