// Pointers and indices that advance with the loop instead of being computed from its counters.
// mapping: systolic
#include "testing.h"

void per_cell(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++) {
    const uint8_t *p = in + y * w + 1;
    uint8_t *q = out + y * w + 1;
    for (int x = 1; x < w; x++, p++)
      *q++ = (p[-1] + *p + *(p - w)) / 3;
  }
}

void per_row(const float *in, float *out, int w, int h) {
  const float *first = in;
#pragma systole
  for (int y = 0; y < h - 1; y++, in += w, out += w)
    for (int x = 0; x < w - 1; x++)
      out[x] = in[x + 1] - in[x + w];
  printf("advanced by %td\n", in - first);
}

void running_weight_pointer(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h - 2; y++) {
    int at = y * w;
    for (int x = 0; x < w - 2; x++) {
      const float *weight = weights, *row = in + at;
      float sum = 0;
      for (int j = 0; j < 3; j++, row += w)
        for (int i = 0; i < 3; i++)
          sum += *weight++ * row[i];
      out[at++] = sum;
    }
  }
}

int main(void) {
  float *weights = random_floats(9);
  REPORT_FILTER(per_cell, random_bytes);
  REPORT_FILTER(per_row, random_floats);
  REPORT_FILTER(running_weight_pointer, random_floats, weights);
  free(weights);
}
