// A mirrored border by abs, by ternaries, and by a helper that repeats the edge cell.
// mapping: systolic
#include <cstdlib>

#include "testing.h"

void byAbs(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int dy = -2; dy <= 2; ++dy)
        for (int dx = -2; dx <= 2; ++dx) {
          const int yy = h - 1 - std::abs(h - 1 - std::abs(y + dy));
          const int xx = w - 1 - std::abs(w - 1 - std::abs(x + dx));
          sum += weights[5 * dy + dx + 12] * in[yy * w + xx];
        }
      out[y * w + x] = sum;
    }
}

void byTernary(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      const int north = y == 0 ? 1 : y - 1, south = y == h - 1 ? h - 2 : y + 1;
      const int west = x > 0 ? x - 1 : 1, east = x + 1 < w ? x + 1 : 2 * w - 3 - x;
      out[y * w + x] = 0.25 * (in[north * w + west] + in[north * w + east] + in[south * w + x]) - in[y * w + east];
    }
}

static int reflect(int i, int n) {
  if (i < 0)
    return -i - 1;
  if (i >= n)
    return 2 * n - i - 1;
  return i;
}

void byHelper(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 7; ++i)
          sum += in[reflect(y + j - 1, h) * w + reflect(x + i - 3, w)] * weights[j * 7 + i];
      out[y * w + x] = sum;
    }
}

static int reflectUnlessSingle(int i, int n) {
  if (n == 1)
    return 0;
  return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i;
}

void withATestOfTheSize(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          sum += in[reflectUnlessSingle(y + j, h) * w + reflectUnlessSingle(x + i, w)];
      out[y * w + x] = sum;
    }
}

int main() {
  float *weights = random_floats(25);
  REPORT_FILTER(withATestOfTheSize, random_floats);
  REPORT_FILTER_FROM(3, byAbs, random_floats, weights);
  REPORT_FILTER_FROM(2, byTernary, random_doubles);
  REPORT_FILTER_FROM(3, byHelper, random_floats, weights);
  free(weights);
}
