// A host file that is compiled under other flags than it was translated with fails at the pragma's line.
// RUN: rm -rf %t && systole %s -o %t -- -DRADIUS=1 -DREAL=float
// RUN: not gcc -fsyntax-only -I%{runtime}/include -DRADIUS=2 -DREAL=double %t/stale_assumption.systole.c 2>&1 \
// RUN:   | grep -o 'stale_assumption.c:[0-9]\+' | sort -u | FileCheck %s --implicit-check-not=stale_assumption

#ifndef REAL
#define REAL int
#define RADIUS 0
#endif

void shift(const REAL *in, REAL *out, int n) {
  // CHECK: stale_assumption.c:[[@LINE+1]]{{$}}
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = in[i + RADIUS];
}
