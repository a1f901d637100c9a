// A clause wins over a flag, and a flag applies only where it can.
// RUN: systole --explain --fp=reassociate --cells=8 --mapping=parallel %s | FileCheck %s
// RUN: systole --explain --mapping=systolic --cells=8 --steps=4 %s -- -ffast-math | FileCheck %s --check-prefix=FLAGS

void withClauses(const float *in, float *out, int n) {
#pragma systole fp(strict) mapping(systolic) cells(2)
  // CHECK:      clauses_and_flags.c:[[@LINE+3]]: systolic
  // CHECK-NEXT: lanes along x, 2 cells each
  // CHECK:      fp strict
  for (int x = 1; x < n - 1; ++x)
    out[x] = in[x - 1] + in[x + 1];
}

void withNone(float *a, int w, int h) {
#pragma systole
  // FLAGS: clauses_and_flags.c:[[@LINE+2]]: scan
  // FLAGS: fp reassociate
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w; ++x)
      a[y * w + x] += a[y * w + x - 1];
}
