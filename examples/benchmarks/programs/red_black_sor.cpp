// A pressure solve by red-black over-relaxation, in place.
#include "program.h"

void relax(double *p, const double *rhs, int n, int sweeps, double omega) {
#pragma systole
  for (int t = 0; t < sweeps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1 + (y + colour) % 2; x < n - 1; x += 2) {
          const int i = y * n + x;
          p[i] += omega * (0.25 * (p[i - 1] + p[i + 1] + p[i - n] + p[i + n] - rhs[i]) - p[i]);
        }
}

int main() {
  const int n = sized(4098, 141), sweeps = sized(300, 11);
  double *p = field<double>(n * n), *rhs = field<double>(n * n, -0.01, 0.01);
  measure("red-black-sor", double(n - 2) * (n - 2) * sweeps, [&] { relax(p, rhs, n, sweeps, 1.5); });
}
