// Each faulty data or update pragma is one located error.
// clang-format off
void use(float *u);

void faulty(float *u, float **rows, int n) {
#if CASE == 1
// RUN: not systole --explain %s -- -DCASE=1 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE1
// CASE1: :[[@LINE+1]]:{{[0-9]+}}: error: the length of 'u' is not known
#pragma systole data(u)
  use(u);
#elif CASE == 2
// RUN: not systole --explain %s -- -DCASE=2 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE2
// CASE2: :[[@LINE+1]]:{{[0-9]+}}: error: this section has no length
#pragma systole data(u[0:])
  use(u);
#elif CASE == 3
// RUN: not systole --explain %s -- -DCASE=3 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE3
// CASE3: :[[@LINE+1]]:{{[0-9]+}}: error: use of undeclared identifier 'w'
#pragma systole data(w[0:n])
  use(u);
#elif CASE == 4
// RUN: not systole --explain %s -- -DCASE=4 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE4
// CASE4: :[[@LINE+1]]:{{[0-9]+}}: error: 'copy' is not one of in, out, inout and scratch
#pragma systole data(copy: u[0:n])
  use(u);
#elif CASE == 5
// RUN: not systole --explain %s -- -DCASE=5 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE5
// CASE5: :[[@LINE+1]]:{{[0-9]+}}: error: the elements of 'rows' only lead to the data
#pragma systole data(rows[0:n])
  use(u);
#elif CASE == 6
// RUN: not systole --explain %s -- -DCASE=6 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE6
// CASE6: :[[@LINE+1]]:{{[0-9]+}}: error: 'gpu' is not a clause of #pragma systole update
#pragma systole update gpu(u[0:n])
#elif CASE == 7
// RUN: not systole --explain %s -- -DCASE=7 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE7
// CASE7: :[[@LINE+2]]:{{[0-9]+}}: error: this update takes the place of the statement after it
  if (n)
#pragma systole update host(u[0:n])
    use(u);
#elif CASE == 8
// RUN: not systole --explain %s -- -DCASE=8 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE8
// CASE8: :[[@LINE+1]]:{{[0-9]+}}: error: this jumps into a data scope
  goto inside;
#pragma systole data(u[0:n])
  { inside: use(u); }
#elif CASE == 9
// RUN: not systole --explain %s -- -DCASE=9 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE9
// CASE9: :[[@LINE+3]]:{{[0-9]+}}: error: this pragma is inside another region
#pragma systole
  for (int i = 0; i < n; ++i) {
#pragma systole update host(u[0:n])
    u[i] = 0;
  }
#endif
}

#if CASE == 10
// RUN: not systole --explain %s -- -DCASE=10 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix=CASE10
// CASE10: :[[@LINE+1]]:1: error: this pragma is outside any function
#pragma systole data(use)
#endif
