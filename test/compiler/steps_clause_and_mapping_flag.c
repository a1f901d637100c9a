// A clause wins over a flag, also when it asks for steps and the flag for a mapping that has none.
// RUN: systole --explain --mapping=parallel %s | FileCheck %s
// CHECK: systolic
// CHECK-NEXT: steps 4 in each pass
void relax(float *a, float *b, int n, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      b[i] = 0.5F * (a[i - 1] + a[i + 1]);
    float *swap = a;
    a = b;
    b = swap;
  }
}
