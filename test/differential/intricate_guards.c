// Guards and subscripts that are too hard for isl are taken as masks and gathers.
#include "testing.h"

#define EACH_CELL                                                                                                      \
  for (int y = 1; y < h - 1; ++y)                                                                                      \
    for (int x = 1; x < w - 1; ++x)

static void sieve(const float *in, float *out, int w, int h) {
#pragma systole
  EACH_CELL if (x % 2 && x % 3 && x % 5 && x % 7 && (x / 8 + y / 8) % 2) out[y * w + x] = in[y * w + x];
}

// The one easy conjunct is kept, and shows that the cells are independent.
static void sparse_red(float *a, int w, int h) {
#pragma systole
  EACH_CELL if (x % 3 && y % 5 && (x / 4 + y / 4) % 3 && (x + y) % 2) a[y * w + x] =
      a[y * w + x - 1] + a[(y + 1) * w + x];
}

static void shuffled(const float *in, float *out, int w, int h) {
#pragma systole
  EACH_CELL out[y * w + x] += in[(y % 3 + y / 5 % 2) * w + x % 5 + x / 7 % 3 + (x + y) % 11];
}

static void corners(const float *in, float *out, int w, int h, const int *p) {
  const int a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], k = p[7], m = p[8];
#pragma systole
  EACH_CELL if ((x > a && y < b) || (x > c && y < d) || (x < e && y > f) || (x == g && y != k) || x + y == m)
      out[y * w + x] -= in[y * w + x + 1];
}

int main(void) {
  enum { W = 67, H = 35 };
  float *in = random_floats(W * H), *out = random_floats(W * H);
  int *limits = random_ints(9, H);
  sieve(in, out, W, H), sparse_red(in, W, H), shuffled(in, out, W, H), corners(in, out, W, H, limits);
  REPORT(in, W * H), REPORT(out, W * H), free(limits);
}
