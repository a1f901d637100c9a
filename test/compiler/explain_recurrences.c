// RUN: systole --explain %s | FileCheck %s

int edges(const float *in, float *out, int w, int h) {
  int count = 0;
#pragma systole mapping(systolic)
  // CHECK: explain_recurrences.c:[[@LINE+3]]: systolic
  // CHECK: reduces count:
  // CHECK: halo in: 0 before and 2 after along x, 1 before and 0 after along y
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w - 2; ++x) {
      out[y * w + x] = in[y * w + x + 2] - in[(y - 1) * w + x];
      count += out[y * w + x] > 0;
    }
  return count;
}

void rows(int *a, float *b, int w, int h) {
#pragma systole
  {
    // CHECK:      explain_recurrences.c:[[@LINE+2]]: scan
    // CHECK-NEXT: scans a along x, for each y
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        a[y * w + x] += a[y * w + x - 1];
    // CHECK:      explain_recurrences.c:[[@LINE+3]]: scan
    // CHECK-NEXT: lanes one y each, running x in the source's order
    // CHECK:      beside the nest before
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        b[y * w + x] += b[y * w + x - 1];
  }
}

void dither(float *a, int w, int h) {
#pragma systole
  // CHECK: explain_recurrences.c:[[@LINE+2]]: wavefront
  // CHECK: skew each lane runs 3 cells behind
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w - 2; ++x)
      a[y * w + x] += a[y * w + x - 1] * a[(y - 1) * w + x + 2];
}
