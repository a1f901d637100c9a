// The parallel mapping always comes with its reason.
// RUN: systole --explain %s | FileCheck %s
// RUN: systole --explain --mapping=parallel %S/Inputs/filter.cpp | FileCheck %s --check-prefix=FLAG
// FLAG:      filter.cpp:10: parallel
// FLAG-NEXT: why --mapping=parallel asks for it

void sumAlongRows(float *a, int h) {
  const int w = 12;
#pragma systole
  // CHECK:      explain_parallel.c:[[@LINE+3]]: parallel
  // CHECK-NEXT: why each iteration over x needs the ones before
  // CHECK-NEXT: threads one for each y, running x in order
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w; ++x)
      a[y * w + x] += a[y * w + x - 1];
}

void triangle(const float *in, float *out, int n) {
#pragma systole
  // CHECK:      explain_parallel.c:[[@LINE+2]]: parallel
  // CHECK-NEXT: why the bounds of one loop depend on the counter of another
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < y; ++x)
      out[y * n + x] = in[y * n + x] + in[y * n + x + 1];
}

void gather(const float *in, const int *from, float *out, int n) {
#pragma systole mapping(parallel)
  // CHECK:      explain_parallel.c:[[@LINE+3]]: parallel
  // CHECK-NEXT: why mapping(parallel) asks for it
  // CHECK:      survey a kernel first finds which part of in is read
  for (int x = 0; x < n; ++x)
    out[x] = in[from[x]];
}
