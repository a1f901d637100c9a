// Each pass has a dump, which shows what the one before did not. See dumps.test for the main ones.
#if CASE == 1
// RUN: systole --dump=region,rotating-buffers %s -- -DCASE=1 | FileCheck %s --check-prefix=ROTATING-BUFFERS
// ROTATING-BUFFERS: (t % 2)
// ROTATING-BUFFERS: --dump=rotating-buffers
// ROTATING-BUFFERS: in turn: a b
void swaps(float *a, float *b, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      b[i] = a[i - 1] + a[i + 1];
    float *old = a;
    a = b;
    b = old;
  }
}
#elif CASE == 2
// RUN: systole --dump=rotating-buffers,open-folds %s -- -DCASE=2 | FileCheck %s --check-prefix=OPEN-FOLDS
// OPEN-FOLDS: fold i
// OPEN-FOLDS: --dump=open-folds
// OPEN-FOLDS: for i in [0, n)
// RUN: systole --dump=contractions,schedule,start-carries --mapping=systolic %s -- -DCASE=2 > %t
// RUN: FileCheck %s --check-prefix=SUM --implicit-check-not=launch < %t
// SUM-COUNT-3: launch parallel
// SUM: --dump=schedule
// SUM: launch parallel
// SUM: launch systolic
// SUM: launch parallel
// SUM: --dump=start-carries
// SUM: launch systolic
// SUM: launch parallel
int total(const int *a, int n) {
  int sum = 0;
#pragma systole
  for (int i = 0; i < n; ++i)
    sum += a[i];
  return sum;
}
#elif CASE == 3
// RUN: systole --dump=open-folds,hoist-sizes %s -- -DCASE=3 | FileCheck %s --check-prefix=HOIST-SIZES
// HOIST-SIZES: dims[0]
// HOIST-SIZES: --dump=hoist-sizes
// HOIST-SIZES: dims_value
//
// test/kernel/passes.cpp has what each pass on the kernel tree changes.
// RUN: systole --dump=lowered,simplify,remove-unused,clean-up,spell-constants,drop-casts,name-values,cut-chains %s \
// RUN:   -- -DCASE=3 | FileCheck %s --check-prefix=TREE
// TREE-COUNT-5: /*stride=*/4L}
// TREE: --dump=drop-casts
// TREE-COUNT-3: /*stride=*/4}
void sized(float *out, const int *dims, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i + dims[0]] = 1;
}
#elif CASE == 4
// RUN: systole --dump=hoist-sizes,split-flat-loops %s -- -DCASE=4 | FileCheck %s --check-prefix=SPLIT-FLAT-LOOPS
// SPLIT-FLAT-LOOPS: for i in [0, (w * h))
// SPLIT-FLAT-LOOPS: --dump=split-flat-loops
// SPLIT-FLAT-LOOPS: for i_column in [0, w)
void flat(float *out, int w, int h) {
#pragma systole
  for (int i = 0; i < w * h; ++i)
    out[i] = (float)(i / w - i % w);
}
#elif CASE == 5
// RUN: systole --dump=split-flat-loops,pitches %s -- -DCASE=5 | FileCheck %s --check-prefix=PITCHES
// PITCHES: bytes]
// PITCHES: --dump=pitches
// PITCHES: (pitch / 4)
void pitched(char *out, long pitch, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      ((float *)(out + y * pitch))[x] = 1;
}
#elif CASE == 6
// RUN: systole --dump=pitches,windows %s -- -DCASE=6 | FileCheck %s --check-prefix=WINDOWS
// WINDOWS: fold j in [0, k)
// WINDOWS: --dump=windows
// WINDOWS: fold j in [0, 5)
void window(float *out, const float *in, int n, int k) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j)
      sum += in[i + j];
    out[i] = sum;
  }
}
#elif CASE == 7
// RUN: systole --dump=windows,unroll-folds %s -- -DCASE=7 | FileCheck %s --check-prefix=UNROLL-FOLDS
// UNROLL-FOLDS: (j * j)
// UNROLL-FOLDS: --dump=unroll-folds
// UNROLL-FOLDS: in[(i + 4)]
void irregular(float *out, const float *in, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < 3; ++j)
      sum += in[i + j * j];
    out[i] = sum;
  }
}
#elif CASE == 8
// RUN: systole --dump=analysis,contractions %s -- -DCASE=8 | FileCheck %s --check-prefix=CONTRACTIONS
// CONTRACTIONS: launch parallel
// CONTRACTIONS: --dump=contractions
// CONTRACTIONS: launch contraction
void product(float *c, const float *a, const float *b, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
#elif CASE == 9
// RUN: systole --dump=start-carries,side-by-side %s -- -DCASE=9 | FileCheck %s --check-prefix=SIDE-BY-SIDE
// SIDE-BY-SIDE: launch parallel, line {{[0-9]+$}}
// SIDE-BY-SIDE: --dump=side-by-side
// SIDE-BY-SIDE: launch parallel, line {{[0-9]+}}, beside the one before
void unrelated(int *a, int *b, int n, int m) {
#pragma systole
  {
    for (int i = 1; i < n; ++i)
      a[i] = a[i - 1] + a[i];
    for (int i = 0; i < m; ++i)
      b[i] = 2;
  }
}
#elif CASE == 10
// RUN: systole --dump=start-carries,share-launches %s -- -DCASE=10 | FileCheck %s --check-prefix=SHARE-LAUNCHES
// SHARE-LAUNCHES-NOT: in the kernel
// SHARE-LAUNCHES: --dump=share-launches
// SHARE-LAUNCHES: launch parallel, line {{[0-9]+}}, in the kernel of the one before
void walls(float *f, int w, int h) {
#pragma systole
  {
    for (int x = 0; x < w; ++x)
      f[x] = f[w + x];
    for (int y = 0; y < h; ++y)
      f[y * w] = f[y * w + 1];
  }
}
#elif CASE == 11
// RUN: systole --dump=pitches,gathers %s -- -DCASE=11 | FileCheck %s --check-prefix=GATHERS
// GATHERS: for i in [1, (n + -1))
// GATHERS: --dump=gathers
// GATHERS: for i in [1, n)
void faces(const float *u, float *du, int n) {
#pragma systole
  for (int i = 1; i < n - 1; ++i)
    du[i] -= u[i], du[i + 1] += u[i];
}
#endif
