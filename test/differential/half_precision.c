// _Float16 as storage and as arithmetic. Compilers differ on excess precision, so each operation is stored.
// mapping: systolic
#include "testing.h"

static _Float16 *random_halves(size_t n) {
  _Float16 *p = malloc(n * sizeof *p);
  for (size_t i = 0; i < n; i++)
    p[i] = (_Float16)((float)next_random() / 4e6f - 2);
  return p;
}

void summed_in_float(const _Float16 *in, _Float16 *out, int w, int h, const _Float16 *weights) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      float sum = 0;
      for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
          sum += (float)weights[3 * j + i] * (float)in[(y + j - 1) * w + x + i - 1];
      out[y * w + x] = (_Float16)sum;
    }
}

void summed_in_half(const _Float16 *in, _Float16 *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++) {
      _Float16 north = in[(y - 1) * w + x], west = in[y * w + x - 1];
      out[y * w + x] = north < west ? north + west : north * west;
    }
}

void narrowed_from_double(const _Float16 *in, _Float16 *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      out[y * w + x] = 0.1 * in[(y - 1) * w + x] + 1e-5 * in[y * w + x - 1];
}

int main(void) {
  _Float16 *weights = random_halves(9);
  REPORT_FILTER(summed_in_float, random_halves, weights);
  REPORT_FILTER(summed_in_half, random_halves);
  REPORT_FILTER(narrowed_from_double, random_halves);
  free(weights);
}
