// Sums whose order is not the order of the rows in memory. Each order rounds differently.
// mapping: systolic
#include "testing.h"

void flipped(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 2; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      float sum = 0;
      for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++)
          sum += weights[(j + 2) * 5 + i + 2] * in[(y - j) * w + x - i];
      out[y * w + x] = sum;
    }
}

void column_major(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 1; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      float sum = 0;
      for (int i = 0; i < 5; i++)
        for (int j = 0; j < 4; j++)
          sum += weights[i * 4 + j] * in[(y + j - 1) * w + x + i - 2];
      out[y * w + x] = sum;
    }
}

void sum_of_row_sums(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h - 4; y++)
    for (int x = 0; x < w - 4; x++) {
      float sum = 0;
      for (int j = 4; j >= 0; j--) {
        float row = 0;
        for (int i = 0; i < 5; i++)
          row += weights[i] * in[(y + j) * w + x + i];
        sum += weights[5 + j] * row;
      }
      out[y * w + x] = sum;
    }
}

void centre_outwards(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 3; y < h - 3; y++)
    for (int x = 3; x < w - 3; x++) {
      double sum = -3.1 * in[y * w + x];
      for (int r = 1; r <= 3; r++)
        sum += (in[y * w + x + r] + in[y * w + x - r] + in[(y + r) * w + x] + in[(y - r) * w + x]) / (r * r);
      out[y * w + x] = sum;
    }
}

void one_loop_over_taps(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      for (int k = 0; k < 9; k++)
        out[y * w + x] += weights[k] * in[(y + k / 3 - 1) * w + x + k % 3 - 1];
}

int main(void) {
  float *weights = random_floats(25);
  REPORT_FILTER(flipped, random_floats, weights);
  REPORT_FILTER(column_major, random_floats, weights);
  REPORT_FILTER(sum_of_row_sums, random_floats, weights);
  REPORT_FILTER(centre_outwards, random_doubles);
  REPORT_FILTER(one_loop_over_taps, random_floats, weights);
  free(weights);
}
