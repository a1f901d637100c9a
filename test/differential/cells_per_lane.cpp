// The same filter at 1, 2, 3 and 8 cells a lane. At 1 and 2 its taps reach past the neighbouring lane.
// mapping: systolic
#include <algorithm>

#include "testing.h"

static float filtered(const float *in, int x, int y, int w, int h, const float *weights) {
  float sum = 0;
  for (int j = 0; j < 3; ++j)
    for (int i = 0; i < 8; ++i)
      sum += weights[8 * j + i] * in[std::clamp(y + j - 1, 0, h - 1) * w + std::clamp(x + i - 3, 0, w - 1)];
  return sum;
}

void one(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole cells(1)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = filtered(in, x, y, w, h, weights);
}

void two(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole cells(2) fp(strict)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = filtered(in, x, y, w, h, weights);
}

void three(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole mapping(systolic) cells(3)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = filtered(in, x, y, w, h, weights);
}

void eight(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole cells(8)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = filtered(in, x, y, w, h, weights);
}

int main() {
  float *weights = random_floats(24);
  REPORT_FILTER(one, random_floats, weights);
  REPORT_FILTER(two, random_floats, weights);
  REPORT_FILTER(three, random_floats, weights);
  REPORT_FILTER(eight, random_floats, weights);
  free(weights);
}
