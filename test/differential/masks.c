// Masked writes, a mask that alone keeps the reads in bounds, and an optional array that may be null.
#include "testing.h"

void inpaint(const float *in, float *out, int w, int h, const uint8_t *hole) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      if (hole[y * w + x] & 1)
        out[y * w + x] = (in[(y - 1) * w + x] + in[y * w + x - 1] + in[y * w + x + 1] + in[(y + 1) * w + x]) / 4;
}

void relax_fluid(const double *in, double *out, int w, int h, const uint8_t *fluid) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      const int at = y * w + x;
      if (!fluid[at])
        continue;
      out[at] = in[at - w] + in[at - 1] + in[at + 1] + (fluid[at + w] ? in[at + w] : in[at]);
    }
}

void optional_source(const float *in, float *out, int w, int h, const float *source) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++) {
      float value = in[y * w + x] - in[(y - 1) * w + x];
      if (source)
        value += source[y * w + x];
      out[y * w + x] = value;
    }
}

/// The tests on the upper rows can be made a step before the last one.
void mark_solid(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const uint8_t *p = in + y * w + x, left = p[-w - 1], right = p[-w + 1], centre = *p, below = p[w];
      if (left > 40 && right > 40 && centre > 40 && below > 40)
        out[y * w + x] = 255;
    }
}

int main(void) {
  REPORT_FILTER(mark_solid, random_bytes);
  FOR_SIZES(w, h) {
    const int n = w * h;
    uint8_t *mask = random_bytes(n);
    float *in = random_floats(n), *painted = random_floats(n), *plain = random_floats(n), *driven = random_floats(n);
    inpaint(in, painted, w, h, mask);
    optional_source(in, plain, w, h, NULL);
    optional_source(in, driven, w, h, painted);
    free(in), REPORT(painted, n), REPORT(plain, n), REPORT(driven, n);

    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++)
        mask[y * w + x] = x > 0 && y > 0 && x < w - 1 && y < h - 1 && mask[y * w + x] > 60;
    double *pressure = random_doubles(n), *relaxed = random_doubles(n);
    relax_fluid(pressure, relaxed, w, h, mask);
    free(mask), free(pressure), REPORT(relaxed, n);
  }
}
