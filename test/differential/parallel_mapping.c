// One thread per cell: asked for by a clause, and for nests that have no constant offsets.
// mapping: parallel
#include "testing.h"

void on_request(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole mapping(parallel)
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
          if (y + j >= 0 && y + j < h && x + i >= 0 && x + i < w)
            sum += weights[3 * j + i + 4] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

void transpose(const double *in, double *out, int w, int h) {
#pragma systole mapping(parallel)
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[x * h + y] = in[y * w + x];
}

void rotate_lower_triangle(const float *in, float *out, int w, int h) {
#pragma systole mapping(parallel)
  for (int y = 0; y < h; y++)
    for (int x = 0; x <= y && x < w; x++)
      out[y * w + x] = in[(h - 1 - y) * w + w - 1 - x];
}

void nearest_zoom(const uint8_t *in, uint8_t *out, int w, int h, float scale) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = in[(int)(y * scale) * w + (int)(x * scale)];
}

int main(void) {
  float *weights = random_floats(9);
  REPORT_FILTER(on_request, random_floats, weights);
  REPORT_FILTER(transpose, random_doubles);
  REPORT_FILTER(rotate_lower_triangle, random_floats);
  REPORT_FILTER(nearest_zoom, random_bytes, 0.7f);
  free(weights);
}
