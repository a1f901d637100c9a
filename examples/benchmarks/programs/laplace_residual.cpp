// Jacobi's method as every directive tutorial has it: a residual in each step, a copy back, and a line of progress.
#include "program.h"

int laplace(double *a, double *next, int n, int most, double tolerance, bool verbose) {
  int iteration = 0;
  double error = 1;
#pragma systole
  while (error > tolerance && iteration < most) {
    error = 0;
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        next[y * n + x] = 0.25 * (a[y * n + x + 1] + a[y * n + x - 1] + a[(y - 1) * n + x] + a[(y + 1) * n + x]);
        error = std::fmax(error, std::fabs(next[y * n + x] - a[y * n + x]));
      }
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        a[y * n + x] = next[y * n + x];
    if (verbose && iteration % 100 == 0)
      printf("%5d %.9f\n", iteration, error);
    ++iteration;
  }
  return iteration;
}

int main() {
  const int n = sized(4096, 70), most = sized(500, 60);
  double *a = field<double>(n * n), *next = field<double>(n * n);
  measure("laplace-residual", double(n - 2) * (n - 2) * most, [&] {
    const int iterations = laplace(a, next, n, most, kFullSize ? 0 : 0.05, !kFullSize);
    if (!kFullSize || iterations != most)
      printf("%d iterations\n", iterations);
  });
}
