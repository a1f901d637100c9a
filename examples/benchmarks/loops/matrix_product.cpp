// c = a * b, all in row-major order, with each sum in a float at least.
using Sum = decltype(REAL{} + 0.0F);

void matrix_product(const REAL *a, const REAL *b, REAL *c, int m, int n, int depth) {
#ifdef TENSOR
#pragma systole tensor
#else
#pragma systole
#endif
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      Sum sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += static_cast<Sum>(a[i * depth + k]) * static_cast<Sum>(b[k * n + j]);
      c[i * n + j] = static_cast<REAL>(sum);
    }
}
