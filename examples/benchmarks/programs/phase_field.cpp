// Cahn-Hilliard in two stages, with walls that let nothing through: ghost cells mirror their neighbours before each
// stage.
#include "program.h"

static void walls(double *f, int n) {
  for (int y = 1; y < n - 1; ++y)
    f[y * n] = f[y * n + 1], f[y * n + n - 1] = f[y * n + n - 2];
  for (int x = 0; x < n; ++x)
    f[x] = f[n + x], f[(n - 1) * n + x] = f[(n - 2) * n + x];
}

static double laplacian(const double *f, int i, int n) { return f[i - n] + f[i - 1] - 4 * f[i] + f[i + 1] + f[i + n]; }

void separate(double *c, double *next, double *mu, int n, int steps, double dt) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    walls(c, n);
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        const int i = y * n + x;
        mu[i] = c[i] * c[i] * c[i] - c[i] - 0.5 * laplacian(c, i, n);
      }
    walls(mu, n);
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        next[y * n + x] = c[y * n + x] + dt * laplacian(mu, y * n + x, n);
    std::swap(c, next);
  }
}

int main() {
  const int n = sized(4098, 140), steps = sized(300, 11);
  double *c = field<double>(n * n, -0.1, 0.1), *next = field<double>(n * n), *mu = field<double>(n * n);
  measure("phase-field", double(n - 2) * (n - 2) * steps, [&] { separate(c, next, mu, n, steps, 0.01); });
}
