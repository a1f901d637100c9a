// A clamped border by if, by a macro of ternaries, by min and max, and on one axis only.
// mapping: systolic
#include <algorithm>

#include "testing.h"

#define CLAMP(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))

void byIf(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = -2; j <= 2; ++j) {
        int row = y + j;
        if (row < 0)
          row = 0;
        if (row >= h)
          row = h - 1;
        for (int i = -1; i <= 1; ++i) {
          int column = x + i;
          if (column < 0)
            column = 0;
          else if (column > w - 1)
            column = w - 1;
          sum += in[row * w + column];
        }
      }
      out[y * w + x] = sum / 15;
    }
}

void byMacro(const double *in, double *out, int w, int h, const double *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      double sum = 0;
      for (int j = 0; j < 4; ++j)
        for (int i = 0; i < 4; ++i)
          sum += weights[4 * j + i] * in[CLAMP(y + j - 2, 0, h - 1) * w + CLAMP(x + i - 1, 0, w - 1)];
      out[y * w + x] = sum;
    }
}

void byMinAndMax(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    const int up = std::max(y - 1, 0), down = std::min(y + 1, h - 1);
    for (int x = 0; x < w; ++x) {
      const int left = std::max(x - 1, 0), right = std::min(x + 1, w - 1);
      out[y * w + x] = in[up * w + x] + in[y * w + left] - 4 * in[y * w + x] + in[y * w + right] + in[down * w + x];
    }
  }
}

void columnsOnly(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[(y - 1) * w + std::max(x - 3, 0)] - in[(y + 1) * w + std::min(w - 1, x + 5)];
}

int main() {
  double *weights = random_doubles(16);
  REPORT_FILTER(byIf, random_floats);
  REPORT_FILTER(byMacro, random_doubles, weights);
  REPORT_FILTER(byMinAndMax, random_floats);
  REPORT_FILTER(columnsOnly, random_floats);
  free(weights);
}
