// Each launch lies in an NVTX range that names its nest and its mapping. This program stands in for the profiler.
// RUN: systole-cc --emulate --mapping=parallel %s -o %t && env SYSTOLE_TRACE=1 %t 2>&1 | FileCheck %s
#include <stdio.h>

int nvtxRangePushA(const char *name) { return fprintf(stderr, "push %s\n", name); }
int nvtxRangePop(void) { return fprintf(stderr, "pop\n"); }

static void fill(int *squares, int *sums, int n) {
#pragma systole
  {
    // CHECK:      {{^}}push nvtx_ranges.c:[[@LINE+3]] parallel{{$}}
    // CHECK-NEXT: systole: launch parallel,
    // CHECK-NEXT: pop
    for (int i = 0; i < n; ++i)
      squares[i] = i * i;
    // CHECK:      {{^}}push nvtx_ranges.c:[[@LINE+4]] scan{{$}}
    // CHECK-NEXT: systole: launch scan,
    // CHECK-NEXT: pop
    int sum = 0;
    for (int i = 0; i < n; ++i)
      sums[i] = sum += squares[n - 1 - i];
  }
}

int main(void) {
  int squares[4], sums[4];
  fill(squares, sums, 4);
  return sums[3] != 14;
}
