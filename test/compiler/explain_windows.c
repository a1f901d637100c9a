// A window whose size is a variable gets systolic kernels for the common sizes, and one kernel for all others.
// RUN: systole --explain --mapping=systolic %s | FileCheck %s

void box(const float *in, float *out, int w, int h, int r) {
#pragma systole
  // CHECK:      : systolic
  // CHECK:      when r is 1
  // CHECK:      : systolic
  // CHECK:      when r is 4
  // CHECK:      : parallel
  // CHECK-NEXT: why the size of the window is not known when translating
  // CHECK:      when the window has any other size
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x) {
      float sum = 0;
      for (int dy = -r; dy <= r; ++dy)
        for (int dx = -r; dx <= r; ++dx)
          sum += in[(y + dy) * w + x + dx];
      out[y * w + x] = sum;
    }
}

// A disc keeps its loops in a padded window, where writing them out would settle no test.
// RUN: systole %s -o %t && awk 'END { exit NR > 5000 }' %t/explain_windows.kernels.cu
void disc(const float *in, float *out, int w, int h, int r) {
#pragma systole
  // CHECK: : systolic
  // CHECK: when the window is 8 to 13 cells across
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x) {
      float sum = 0;
      for (int dy = -r; dy <= r; ++dy)
        for (int dx = -r; dx <= r; ++dx)
          if (dx * dx + dy * dy <= r * r)
            sum += in[(y + dy) * w + x + dx];
      out[y * w + x] = sum;
    }
}
