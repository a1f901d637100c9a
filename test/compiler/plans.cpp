// The plans that a launcher chooses between, and what pins them.
// RUN: systole --explain %s -- | FileCheck %s
// RUN: systole --explain --cells=2 %s -- | not grep '^  plans'
// RUN: systole --explain --tune=rows=8 %s -- | not grep '^  plans'
// RUN: systole --dump=side-by-side,alternatives %s -- | FileCheck %s --check-prefix=DUMP
// DUMP-NOT: {{^ *}}or{{ }}
// DUMP: --dump=alternatives
// DUMP: or one thread for each cell
#include <utility>

// CHECK: .cpp:[[#@LINE+4]]: systolic
// CHECK: plans if timed to be faster: (2) one thread for each cell
void sweep(const float *in, float *out, int n) {
#pragma systole
  for (int i = 2; i < n - 2; ++i)
    out[i] = in[i - 2] + in[i - 1] + in[i + 1] + in[i + 2];
}

// CHECK: .cpp:[[#@LINE+6]]: systolic
// CHECK: plans if timed to be faster: (2) passes of {{[0-9]+}} steps, (3) tiles of 160 x 96 that stand still,
// CHECK-SAME: (4) tiles of 96 x 48 that stand still, (5) nest by nest, (6) one thread for each cell
void steps(float *u, float *v, int n, int count) {
#pragma systole
  for (int t = 0; t < count; ++t) {
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        v[y * n + x] = u[y * n + x - 1] + u[y * n + x + 1] + u[(y - 1) * n + x] + u[(y + 1) * n + x];
    std::swap(u, v);
  }
}

// CHECK: .cpp:[[#@LINE+4]]: scan
// CHECK: plans if timed to be faster: (2) one thread for each line
void exactLines(const int *in, int *out, int lines, int n) {
#pragma systole
  for (int y = 0; y < lines; ++y) {
    int sum = 0;
    for (int x = 0; x < n; ++x)
      out[y * n + x] = sum += in[y * n + x];
  }
}

// Each run must give the same bits.
// CHECK: .cpp:[[#@LINE+4]]: scan
// CHECK: plans if predicted to be faster: (2) one thread for each line
void regroupedLines(const float *in, float *out, int lines, int n) {
#pragma systole fp(reassociate)
  for (int y = 0; y < lines; ++y) {
    float sum = 0;
    for (int x = 0; x < n; ++x)
      out[y * n + x] = sum += in[y * n + x];
  }
}

// CHECK: .cpp:[[#@LINE+4]]: systolic
// CHECK-NOT: {{^}} plans
void pinned(const float *in, float *out, int n) {
#pragma systole mapping(systolic)
  for (int i = 2; i < n - 2; ++i)
    out[i] = in[i - 2] + in[i - 1] + in[i + 1] + in[i + 2];
}
