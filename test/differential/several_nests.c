// Regions of several nests, with scalar statements and single stores between them.
#include "testing.h"

void separable(const float *in, float *out, int w, int h, float sigma) {
  float *rows = random_floats(w * h), side;
#pragma systole
  {
    side = sigma / (1 + 2 * sigma);
    const float centre = 1 - 2 * side;
    for (int y = 0; y < h; y++)
      for (int x = 1; x < w - 1; x++)
        rows[y * w + x] = side * (in[y * w + x - 1] + in[y * w + x + 1]) + centre * in[y * w + x];
    side *= 0.5f;
    for (int y = 1; y < h - 1; y++)
      for (int x = 0; x < w; x++)
        out[y * w + x] = side * (rows[(y - 1) * w + x] + rows[(y + 1) * w + x]) + centre * rows[y * w + x];
  }
  printf("%a\n", side), REPORT(rows, w * h);
}

void interior_then_edges(const double *in, double *out, int w, int h, int insulated) {
#pragma systole
  {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x + 1];
    for (int x = 1; x < w - 1; x++)
      out[x] = out[w + x];
    if (insulated)
      for (int y = 1; y < h - 1; y++)
        out[y * w] = -out[y * w + 1];
    out[0] = 0.5 * (out[1] + out[w]);
  }
}

void sharing_a_row_loop(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    out[y * w] = in[y * w];
    for (int x = 1; x < w / 2; x++)
      out[y * w + x] = in[y * w + x] - in[y * w + x - 1];
    for (int x = w / 2; x < w - 1; x++)
      out[y * w + x] = in[y * w + x] + in[y * w + x + 1];
  }
}

int main(void) {
  REPORT_FILTER(separable, random_floats, 0.8f);
  REPORT_FILTER_FROM(2, interior_then_edges, random_doubles, 0);
  REPORT_FILTER_FROM(2, interior_then_edges, random_doubles, 1);
  REPORT_FILTER(sharing_a_row_loop, random_floats);
}
