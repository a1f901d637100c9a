// A program's own macros may have the names of clauses and of their choices. Those in arguments are expanded.
// RUN: systole --explain %s | FileCheck %s

#define steps 6
#define strict 1
#define blocks 3
#define WIDTH(n) cells(n)

// CHECK: steps    6 in each pass
// CHECK: lanes    along i, 3 cells each
// CHECK: fp       strict
void relax(float *a, float *b, int n) {
#pragma systole steps(steps) fp(strict) WIDTH(blocks)
  for (int t = 0; t < 10 * steps; ++t) {
    for (int i = strict; i < n - 1; ++i)
      b[i] = a[i - 1] + a[i + 1];
    float *c = a;
    a = b, b = c;
  }
}
