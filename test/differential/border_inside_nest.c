// The nest visits the border too, and copies it, sets it or skips it. The guard keeps the taps in bounds.
// mapping: systolic
#include "testing.h"

void copied(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int at = y * w + x;
      if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
        out[at] = in[at];
      else
        out[at] = 0.2f * (in[at - w] + in[at - 1] + in[at] + in[at + 1] + in[at + w]);
    }
}

void set_to_constant(const double *in, double *out, int w, int h, double edge) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      out[y * w + x] = edge;
      if (y >= 2 && y < h - 2 && x >= 2 && x < w - 2)
        out[y * w + x] = in[(y - 2) * w + x + 2] - in[(y + 2) * w + x - 2];
    }
}

void skipped(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    if (y == 0)
      continue;
    for (int x = 0; x < w; x++) {
      if (x + 1 == w)
        continue;
      out[y * w + x] = in[(y - 1) * w + x] * in[y * w + x + 1];
    }
  }
}

void one_sided(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float flux = 0;
      if (x > 0)
        flux += in[y * w + x - 1] - in[y * w + x];
      if (x < w - 1)
        flux += in[y * w + x + 1] - in[y * w + x];
      if (y > 0)
        flux += in[(y - 1) * w + x] - in[y * w + x];
      if (y < h - 1)
        flux += in[(y + 1) * w + x] - in[y * w + x];
      out[y * w + x] = in[y * w + x] + 0.1f * flux;
    }
}

int main(void) {
  REPORT_FILTER(copied, random_floats);
  REPORT_FILTER(set_to_constant, random_doubles, -1.5);
  REPORT_FILTER(skipped, random_floats);
  REPORT_FILTER(one_sided, random_floats);
}
