// Which sums are contractions, and how their counters are shared out.
// RUN: systole --explain %s -- | FileCheck %s --implicit-check-not=window
// RUN: systole --explain --mapping=parallel %s -- > %t
// RUN: FileCheck %s --check-prefix=FLAG --implicit-check-not=": contraction" < %t

// The size of the sum is not taken for that of a filter, and the second nest joins the first.
void transposed(const float *a, const float *b, float *c, float *out, int m, int n, int depth) {
#pragma systole scratch(c)
  {
    // CHECK:      :[[@LINE+4]]: contraction
    // CHECK-NEXT: rows j, of b: copied in vectors
    // CHECK-NEXT: columns i, of a: computed element by element
    // CHECK-NEXT: terms over k: each cell takes them in that order
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j) {
        float sum = 0;
        for (int k = 0; k < depth; ++k)
          sum += (a[i * depth + k] + 1) * b[k * n + j];
        c[j * m + i] = sum;
      }
    // CHECK-NOT: .c:
    // CHECK: checks
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j)
        out[j * m + i] = 2 * c[j * m + i];
  }
}

// A cell of the second nest reads its neighbour's sum, so the two stay apart.
void shifted(const float *a, const float *b, float *c, float *out, int n) {
#pragma systole
  {
    // CHECK: :[[@LINE+1]]: contraction
    for (int i = 0; i < n; ++i)
      for (int k = 0; k < n; ++k)
        for (int j = 0; j < n; ++j)
          c[i * (n + 1) + j] += a[i * n + k] * b[k * n + j];
    // CHECK: :[[@LINE+1]]: {{systolic|parallel}}
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        out[i * n + j] = c[i * (n + 1) + j] + c[i * (n + 1) + j + 1];
  }
}

// A layer in groups. Its terms go in the order of memory, and the clause wins over the flag.
void grouped(const _Float16 *in, const _Float16 *w, float *out, int groups, int channels, int filters, int n) {
  // CHECK:      :[[@LINE+7]]: tensor
  // CHECK-NEXT: rows x, of in: copied in vectors
  // CHECK-NEXT: columns f, of w: copied in vectors
  // CHECK-NEXT: terms over s, c: f16 times f16, summed in f32
  // CHECK:      batches g
  // FLAG:       :[[@LINE+2]]: tensor
#pragma systole tensor
  for (int g = 0; g < groups; ++g)
    for (int x = 0; x < n - 1; ++x)
      for (int f = 0; f < filters; ++f) {
        float sum = 0;
        for (int c = 0; c < channels; ++c)
          for (int s = 0; s < 2; ++s)
            sum += in[(g * n + x + s) * channels + c] * w[((g * filters + f) * 2 + s) * channels + c];
        out[(g * n + x) * filters + f] = sum;
      }
}

// Three outputs for each pixel would leave a tile empty.
void colours(const float *in, const float *matrix, float *out, int n) {
  // CHECK: :[[@LINE+2]]: {{systolic|parallel}}
#pragma systole
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 3; ++j) {
      float sum = 0;
      for (int k = 0; k < 3; ++k)
        sum += in[3 * i + k] * matrix[3 * j + k];
      out[3 * i + j] = sum;
    }
}

void depthwise(const float *in, const float *w, float *out, int channels, int n) {
  // CHECK:      :[[@LINE+3]]: systolic
  // CHECK-NEXT: lanes along x, 4 cells each: a warp takes as many images side by side as fit
#pragma systole
  for (int c = 0; c < channels; ++c)
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        float sum = 0;
        for (int r = 0; r < 3; ++r)
          for (int s = 0; s < 3; ++s)
            sum += in[(c * n + y + r - 1) * n + x + s - 1] * w[9 * c + 3 * r + s];
        out[(c * n + y) * n + x] = sum;
      }
}
