// A clause that cannot be honoured is an error at the clause, with the reason.
// RUN: not systole --explain %s -- -DMAPPING 2>&1 | FileCheck %s --check-prefix=MAPPING
// RUN: not systole --explain %s -- -DCELLS 2>&1 | FileCheck %s --check-prefix=CELLS
// RUN: not systole --explain %s -- -DNO_LOOP 2>&1 | FileCheck %s --check-prefix=NO_LOOP
// RUN: not systole --explain %s -- -DFAR_READ 2>&1 | FileCheck %s --check-prefix=FAR_READ
// RUN: not systole --explain %s -- -DSCRATCH 2>&1 | FileCheck %s --check-prefix=SCRATCH

#ifdef MAPPING
void recurrence(float *a, int w, int h) {
  // MAPPING: :[[@LINE+1]]:17: error: mapping(systolic) cannot be honoured: each iteration over x needs the ones before
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w; ++x)
      a[y * w + x] += a[y * w + x - 1];
}
#endif

#ifdef CELLS
void cellsOfThreads(const float *in, float *out, int n) {
  // CELLS: :[[@LINE+1]]:35: error: cells() cannot be honoured: mapping(parallel) asks for it
#pragma systole mapping(parallel) cells(4)
  for (int x = 1; x < n; ++x)
    out[x] = in[x - 1] + in[x];
}
#endif

#ifdef NO_LOOP
void noTimeLoop(const float *in, float *out, int n) {
  // NO_LOOP: :[[@LINE+1]]:17: error: steps() cannot be honoured: this region has no time loop
#pragma systole steps(4)
  for (int x = 1; x < n; ++x)
    out[x] = in[x - 1] + in[x];
}
#endif

#ifdef FAR_READ
void reversal(float *a, float *b, int n, int steps) {
  // FAR_READ: :[[@LINE+1]]:17: error: steps() cannot be honoured: line [[@LINE+4]] may read 'a' more than 16 cells
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int x = 0; x < n; ++x)
      b[x] = a[x] + a[n - 1 - x];
    for (int x = 0; x < n; ++x)
      a[x] = b[x];
  }
}
#endif

#ifdef SCRATCH
void inputAsScratch(const float *in, float *out, int n) {
  // SCRATCH: :[[@LINE+1]]:25: error: 'in' is not an array that this region writes
#pragma systole scratch(in)
  for (int x = 1; x < n; ++x)
    out[x] = in[x - 1] + in[x];
}
#endif
