// A step of a solver, in integers so that every grouping agrees. Its seven loops take two passes, each with a finish.
// max-launches: 24
#include "testing.h"

static long dot(const long *a, const long *b, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

static long steps(long *x, long *r, const long *p, long *q, int w, int h, int count) {
  long square = 0;
#pragma systole
  for (int t = 0; t < count; t++) {
    for (int y = 0; y < h; y++)
      for (int c = 0; c < w; c++)
        q[y * w + c] = 2 * p[y * w + c] - (c > 0 ? r[y * w + c - 1] : 0) % 7 - (y > 0 ? p[(y - 1) * w + c] : 0);
    const long step = (square + dot(p, q, w * h) + dot(q, q, w * h)) % 5;
    for (int i = 0; i < w * h; i++)
      x[i] += step * p[i];
    for (int i = 0; i < w * h; i++)
      r[i] -= step * q[i];
    square = dot(r, r, w * h) - dot(x, r, w * h);
  }
  return square;
}

int main(void) {
  for (int w = 3; w < 500; w *= 50) {
    const int n = w * 21;
    long *all[4];
    for (int k = 0; k < 4; k++) {
      all[k] = malloc(n * sizeof(long));
      for (int i = 0; i < n; i++)
        all[k][i] = next_random() % 9;
    }
    printf("%ld\n", steps(all[0], all[1], all[2], all[3], w, 21, 2));
    for (int k = 0; k < 4; k++)
      REPORT(all[k], n);
  }
}
