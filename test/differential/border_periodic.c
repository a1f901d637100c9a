// A periodic border by % in tap loops, by a helper with the double %, and by a mask on a power of two.
// mapping: systolic
#include "testing.h"

void by_remainder(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
          sum += weights[3 * j + i + 4] * in[(y + j + h) % h * w + (x + i + w) % w];
      out[y * w + x] = sum;
    }
}

static inline int wrap(int i, int n) { return (i % n + n) % n; }

void by_helper(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] =
          in[wrap(y - 3, h) * w + x] + in[y * w + wrap(x - 4, w)] - in[wrap(y + 2, h) * w + wrap(x + 5, w)];
}

enum { N = 128 };

void by_mask(const float *in, float *out) {
#pragma systole
  for (int y = 0; y < N; y++)
    for (int x = 0; x < N; x++)
      out[y * N + x] = in[((y - 1) & (N - 1)) * N + x] + in[y * N + ((x + 1) & (N - 1))] - 2 * in[y * N + x];
}

int main(void) {
  float *weights = random_floats(9), *in = random_floats(N * N), *out = random_floats(N * N);
  REPORT_FILTER(by_remainder, random_floats, weights);
  REPORT_FILTER(by_helper, random_doubles);
  by_mask(in, out);
  free(weights), free(in), REPORT(out, N * N);
}
