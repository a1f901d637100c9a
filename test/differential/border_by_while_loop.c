// Border rules that loop until the index is inside, so that they hold for images smaller than the window.
#include "testing.h"

static int mirror(int i, int n) {
  while (i < 0 || i >= n)
    i = i < 0 ? -i - 1 : 2 * n - 1 - i;
  return i;
}

void mirrored(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = -2; j <= 2; j++)
        for (int i = -3; i <= 3; i++)
          sum += in[mirror(y + j, h) * w + mirror(x + i, w)];
      out[y * w + x] = sum;
    }
}

void wrapped(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int u = x - 4, v = y + 3;
      while (u < 0)
        u += w;
      while (v >= h)
        v -= h;
      out[y * w + x] = in[y * w + u] - in[v * w + x];
    }
}

int main(void) {
  REPORT_FILTER(mirrored, random_floats);
  REPORT_FILTER(wrapped, random_floats);
}
