// Windows of one cell, of one row, of one column, even, wholly off centre, sparse and dilated.
// mapping: systolic
#include "testing.h"

void single(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = 0; j < 1; j++)
        for (int i = 0; i < 1; i++)
          sum += weights[j + i] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

void row(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 7; x < w - 7; x++) {
      float sum = 0;
      for (int i = -7; i <= 7; i++)
        sum += weights[i + 7] * in[y * w + x + i];
      out[y * w + x] = sum;
    }
}

void column(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 0; y + 9 <= h; y++)
    for (int x = 0; x < w; x++) {
      double sum = 0;
      for (int j = 0; j < 9; j++)
        sum += (j + 1) * in[(y + j) * w + x];
      out[y * w + x] = sum;
    }
}

void roberts_cross(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 1; y++)
    for (int x = 0; x < w - 1; x++)
      out[y * w + x] = (in[y * w + x] - in[(y + 1) * w + x + 1]) * (in[y * w + x + 1] - in[(y + 1) * w + x]);
}

void off_centre(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 4; y < h; y++)
    for (int x = 0; x < w - 11; x++)
      out[y * w + x] = in[(y - 4) * w + x + 9] - 0.5f * in[(y - 3) * w + x + 11];
}

void sparse(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 9; y < h - 6; y++)
    for (int x = 10; x < w - 9; x++)
      out[y * w + x] = 0.1f * in[(y - 9) * w + x + 2] + 0.2f * in[y * w + x - 10] + 0.3f * in[y * w + x + 9] +
                       in[(y + 6) * w + x - 1];
}

void dilated(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 2; y < h - 2; y++)
    for (int x = 3; x < w - 3; x++) {
      float sum = 0;
      for (int j = -1; j <= 1; j++)
        for (int i = -3; i <= 3; i += 3)
          sum += weights[3 * (j + 1) + (i + 3) / 3] * in[(y + 2 * j) * w + x + i];
      out[y * w + x] = sum;
    }
}

int main(void) {
  float *weights = random_floats(15);
  REPORT_FILTER(single, random_floats, weights);
  REPORT_FILTER(row, random_floats, weights);
  REPORT_FILTER(column, random_doubles);
  REPORT_FILTER(roberts_cross, random_floats);
  REPORT_FILTER(off_centre, random_floats);
  REPORT_FILTER(sparse, random_floats);
  REPORT_FILTER(dilated, random_floats, weights);
  free(weights);
}
