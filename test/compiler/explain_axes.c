// The axes follow the strides, whatever the order of the loops.
// RUN: systole --explain --mapping=systolic %s | FileCheck %s

void columnsFirst(const float *in, float *out, int w, int h) {
#pragma systole
  // CHECK:      explain_axes.c:[[@LINE+3]]: systolic
  // CHECK-NEXT: lanes along x
  // CHECK-NEXT: march down y
  for (int x = 1; x < w - 1; ++x)
    for (int y = 1; y < h - 1; ++y)
      out[y * w + x] = in[(y - 1) * w + x - 1] + in[(y + 1) * w + x + 1];
}

void volume(const float *in, float *out, int n) {
#pragma systole
  // CHECK:      explain_axes.c:[[@LINE+4]]: systolic
  // CHECK-NEXT: lanes along x
  // CHECK-NEXT: march down z
  // CHECK-NEXT: middle {{.*}} of y
  for (int y = 1; y < n - 1; ++y)
    for (int z = 1; z < n - 1; ++z)
      for (int x = 1; x < n - 1; ++x)
        out[(z * n + y) * n + x] = in[((z - 1) * n + y - 1) * n + x - 1] + in[((z + 1) * n + y + 1) * n + x + 1];
}
