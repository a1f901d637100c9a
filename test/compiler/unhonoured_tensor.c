// Where tensor cores cannot do the work, the clause is an error that says why.
// RUN: not systole --explain %s -- -DT=float -DSUM=float 2>&1 | FileCheck %s --check-prefix=FLOATS
// RUN: not systole --explain %s -- -DT=short -DSUM=int 2>&1 | FileCheck %s --check-prefix=SHORTS
// RUN: not systole --explain %s -- -DT=_Float16 -DSUM=_Float16 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: not systole --explain %s -- -DTIMES=- 2>&1 | FileCheck %s --check-prefix=STEP
// RUN: not systole --explain %s -- -DCOLUMN=i 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not systole --explain %s -- -DCLAUSES="cells(2)" 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not systole --explain %s -- -DT=float -DSUM=float -DCLAUSES="(fp8)" 2>&1 | FileCheck %s --check-prefix=UNKNOWN

#ifndef T
#define T double
#define SUM double
#endif
#ifndef TIMES
#define TIMES *
#endif
#ifndef COLUMN
#define COLUMN j
#endif
#ifndef CLAUSES
#define CLAUSES
#endif

void multiply(const T *a, const T *b, SUM *c, int n) {
  // FLOATS:  :[[@LINE+9]]:17: error: tensor cannot be honoured: tensor cores cannot multiply f32 by f32
  // FLOATS:  :[[@LINE+9]]:3: note: the sum is in this nest
  // FLOATS:  note: write tensor(tf32)
  // SHORTS:  error: tensor cannot be honoured: tensor cores cannot multiply i16 by i16 for a sum in i32
  // NARROW:  error: tensor cannot be honoured: tensor cores cannot keep a sum in f16
  // STEP:    error: tensor cannot be honoured: tensor cores only add products
  // NONE:    error: tensor cannot be honoured: no nest here is a matrix product
  // BOTH:    error: tensor cannot be honoured together with mapping() or cells()
  // UNKNOWN: error: unknown precision 'fp8'
#pragma systole tensor CLAUSES
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      SUM sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] TIMES b[k * n + COLUMN];
      c[i * n + j] = sum;
    }
}
