// V-cycles for Poisson's equation: smooth, restrict the residual, descend, interpolate, smooth. An update is one finest
// cell in one cycle.
#include "program.h"

struct Level {
  double *u, *f, *spare;
  int n;
};

static void jacobi(const double *u, double *v, const double *f, int n) {
  for (int y = 1; y < n - 1; ++y)
    for (int x = 1; x < n - 1; ++x) {
      const int i = y * n + x;
      v[i] = 0.2 * (u[i] + u[i - n] + u[i - 1] + u[i + 1] + u[i + n] + f[i]);
    }
}

static void smooth(const Level &l) { jacobi(l.u, l.spare, l.f, l.n), jacobi(l.spare, l.u, l.f, l.n); }

void cycle(const Level *levels, int depth) {
  const Level fine = levels[0], coarse = levels[depth > 1];
  const int n = fine.n, m = coarse.n;
  if (depth == 1) {
#pragma systole
    for (int t = 0; t < 10; ++t)
      smooth(fine);
    return;
  }
#pragma systole
  {
    smooth(fine);
    const auto residual = [&](int i) {
      return fine.f[i] - 4 * fine.u[i] + fine.u[i - n] + fine.u[i - 1] + fine.u[i + 1] + fine.u[i + n];
    };
    for (int y = 1; y < m - 1; ++y)
      for (int x = 1; x < m - 1; ++x) {
        const int i = 2 * y * n + 2 * x;
        coarse.f[y * m + x] =
            2 * residual(i) + 0.5 * (residual(i - n) + residual(i - 1) + residual(i + 1) + residual(i + n));
        coarse.u[y * m + x] = 0;
      }
  }
  cycle(levels + 1, depth - 1);
#pragma systole
  {
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        const double *above = coarse.u + y / 2 * m, *below = coarse.u + (y + 1) / 2 * m;
        fine.u[y * n + x] += 0.25 * (above[x / 2] + above[(x + 1) / 2] + below[x / 2] + below[(x + 1) / 2]);
      }
    smooth(fine);
  }
}

int main() {
  std::vector<Level> levels;
  for (int n = sized(8193, 129); n >= 5; n = n / 2 + 1)
    levels.push_back({field<double>(n * n, 0, 0), field<double>(n * n, -1, 1), field<double>(n * n, 0, 0), n});
  const int cycles = sized(10, 2);
  measure("multigrid", std::pow(levels[0].n - 2, 2) * cycles, [&] {
    for (int k = 0; k < cycles; ++k)
      cycle(levels.data(), int(levels.size()));
  });
}
