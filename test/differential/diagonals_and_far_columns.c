// Subscripts that division by the pitch reads wrongly. Taken at face value, their rows would seem to overlap.
#include "testing.h"

#include <assert.h>

void eliminate(double *a, int n) {
#pragma systole
  for (int k = 0; k < n; ++k)
    for (int i = k + 1; i < n; ++i)
      for (int j = k + 1; j < n; ++j)
        a[i * n + j] -= a[i * n + k] * a[k * n + j] / (2 + a[k * n + k]);
}

void scale_by_diagonal(double *a, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      a[i * n + j] /= 1 + a[i * n + i];
}

void band_from_triangle(double *a, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    for (int k = 0; i + k < n; ++k)
      a[i * n + i + k] *= 2;
    for (int j = 0; j < i; ++j)
      a[i * n + j] += 1;
  }
}

void sweep_leftwards(double *u, int n) {
#pragma systole
  for (int y = 0; y < n; ++y)
    for (int back = 1; back < n; ++back)
      u[y * n + n - 1 - back] += 0.5 * u[y * n + n - back];
}

void copy_last_rows(double *u, int n) {
#pragma systole
  for (int z = 0; z < n; ++z)
    for (int y = 0; y < n - 1; ++y)
      for (int x = 0; x < n; ++x)
        u[(z * n + y) * n + x] += u[(z * n + n - 1) * n + x];
}

void swap_halves(double *a, int rows) {
#pragma systole
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < 30; ++x) {
      const double left = a[y * 64 + x];
      a[y * 64 + x] = a[y * 64 + x + 34];
      a[y * 64 + x + 34] = left;
    }
}

// The assertion does not keep this loop from being taken for two.
void flat_with_assertion(double *a, int n) {
#pragma systole
  for (int i = 0; i < n * n; ++i) {
    const int y = i / n, x = i % n;
    assert(x < n);
    a[y * n + x] *= 3;
  }
}

int main(void) {
  void (*const functions[])(double *, int) = {eliminate,      scale_by_diagonal, band_from_triangle, sweep_leftwards,
                                              copy_last_rows, swap_halves,       flat_with_assertion};
  for (size_t i = 0; i < COUNT(functions); ++i)
    for (int n = 1; n < 20; n += 6) {
      const int count = n * n * n + 64 * n;
      double *a = random_doubles(count);
      functions[i](a, n);
      REPORT(a, count);
    }
}
