// --explain says how many steps a pass takes, or what keeps them apart.
// RUN: systole --explain %S/Inputs/steps.c | FileCheck %s --check-prefix=MERGED --implicit-check-not='not merged'
// MERGED:      steps.c:5: systolic
// MERGED-NEXT: steps {{[2-9]|[1-9][0-9]}} in each pass over memory
// RUN: systole --explain --steps=5 %S/Inputs/steps.c | FileCheck %s --check-prefix=FIVE
// FIVE: steps 5 in each pass over memory
// RUN: systole --explain --steps=1 %S/Inputs/steps.c | FileCheck %s --check-prefix=ONE
// ONE: with the arrays kept on the device; its steps are not merged: one step for each pass was asked for

// RUN: systole --explain --steps=4 %s | FileCheck %s

void reversal(float *a, float *b, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    // CHECK: explain_time_loops.c:[[@LINE+2]]:
    // CHECK: its steps are not merged: line [[@LINE+2]] may read 'a' more than 16 cells from the one that it writes
    for (int x = 0; x < n; ++x)
      b[x] = a[x] + a[n - 1 - x];
    for (int x = 0; x < n; ++x)
      a[x] = b[x];
  }
}

void movingWindow(float *a, float *b, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    // CHECK: explain_time_loops.c:[[@LINE+2]]:
    // CHECK: its steps are not merged: the cells of 'b' that line [[@LINE+2]] writes move from step to step
    for (int x = t + 1; x < n; ++x)
      b[x] = 0.5F * (a[x - 1] + a[x]);
    for (int x = t + 1; x < n; ++x)
      a[x] = b[x];
  }
}
