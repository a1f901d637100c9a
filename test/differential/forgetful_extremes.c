// Where a failed comparison replaces the best, a NaN does too, and the next cell starts afresh.
#include "testing.h"

#include <math.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

static void report(double value) { isnan(value) ? puts("NaN") : printf("%a\n", value); }

static void totals(const float *a, int n) {
  float most = 0.999F, masked = NAN, rounded = 0;
  double least = 2;
#pragma systole
  for (int i = 0; i < n; i++) {
    most = MAX(most, a[i]);
    least = MIN(least, a[i]);
    rounded = MAX(rounded, fabs(a[i] - 0.3));
    if (i % 3 == 1)
      masked = MAX(masked, a[i] < 0.5F ? -0.0F : 0 * a[i]);
  }
  report(most), report(least), report(masked), report(rounded);
}

/// Rounding makes the order matter too: once `most` has been rounded down, a smaller key can beat it.
static void places(const float *a, int n) {
  int lowest = -1, highest = -1;
  float least = 9, most = 0;
#pragma systole
  for (int i = 0; i < n; i++) {
    if (a[i] >= least)
      continue;
    lowest = i, least = a[i];
  }
#pragma systole
  for (int i = 0; i < n; i++)
    if (fabs(1 + 1e-6 * a[i]) > most)
      highest = i, most = fabs(1 + 1e-6 * a[i]);
  printf("%d %d\n", lowest, highest), report(least), report(most);
}

static void several_keys(const float *a, int n) {
  float most = 0;
#pragma systole
  for (int i = 0; i < n / 3; i++)
    if (i % 5 != 4)
      for (int c = 0; c < 3; c++)
        most = MAX(most, a[3 * i + c]);
  report(most);
}

static void running(const float *a, float *out, int n) {
  float most = 0;
#pragma systole
  for (int i = 0; i < n; i++) {
    most = MAX(most, a[i]);
    out[i] = isnan(most) ? -1 : most;
  }
}

static void sweeps(float *u, float *v, int w, int h) {
  float change = 0;
#pragma systole
  for (int t = 0; t < 2; t++) {
    change = 0;
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        const int i = y * w + x;
        v[i] = 0.25F * (u[i - w] + u[i - 1] + u[i + 1] + u[i + w]);
        change = MAX(change, fabs(v[i] - u[i]));
      }
    float *swap = u;
    u = v, v = swap;
  }
  report(change);
}

/// Integers are never NaN, and the clause lets a NaN stay: both are reductions in any order.
static void unordered(const int *counts, const float *a, int n) {
  float highest = 0, most = 0;
#pragma systole
  for (int i = 0; i < n; i++)
    highest = MAX(highest, (float)counts[i]);
#pragma systole fp(reassociate)
  for (int i = 0; i < n; i++)
    most = MAX(most, i == n - 1 && n % 2 != 0 ? NAN : a[i]);
  report(highest), report(most);
}

int main(void) {
  FOR_SIZES(w, h) {
    const int n = w * h;
    float *a = random_floats(n), *b = random_floats(n);
    int *counts = random_ints(n, 1000);
    unordered(counts, a, n);
    free(counts);
    for (int gap = n; gap >= 0; gap = gap > 8 ? gap / 7 : gap - 2) {
      if (gap < n)
        a[n - 1 - gap] = NAN;
      float *out = random_floats(n);
      totals(a, n), places(a, n), several_keys(a, n), running(a, out, n);
      REPORT(out, n);
    }
    free(a);
    a = random_floats(n);
    if (n > 0)
      a[n / 2] = NAN;
    sweeps(a, b, w, h);
    free(a), free(b);
  }
}
