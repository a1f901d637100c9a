// mapping: systolic
// One loop over all cells, which divides its counter to find its place.
#include "testing.h"

static void whole(const float *in, float *out, int w, int h) {
#pragma systole
  for (int i = 0; i < w * h; i++) {
    const int x = i % w, y = i / w;
    out[y * w + x] = x > 0 && y > 0 && y < h - 1 ? in[i - 1] + in[i - w] + in[i + w] : in[i];
  }
}

static void interior(const float *in, float *out, int w, int h) {
  const int count = (w - 2) * (h - 2);
#pragma systole
  for (int i = 0; i < count; i++) {
    const int x = 1 + i % (w - 2), y = 1 + i / (w - 2);
    out[y * w + x] = in[y * w + x - 1] - in[(y + 1) * w + x];
  }
}

static void volume(const float *in, float *out, int w, int rows, int d) {
  const int h = rows / d;
#pragma systole
  for (int i = w * h * d - 1; i >= 0; i--) {
    const int z = i / (w * h), rest = i % (w * h), y = rest / w, x = rest % w;
    out[(z * h + y) * w + x] = (x ? in[i - 1] : 0) + (y ? in[i - w] : 0) + (z ? in[i - w * h] : 0);
  }
}

int main(void) {
  REPORT_FILTER(whole, random_floats);
  REPORT_FILTER_FROM(2, interior, random_floats);
  REPORT_FILTER(volume, random_floats, 3);
}
