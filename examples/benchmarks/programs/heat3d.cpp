// Diffusion in a volume with ghost cells.
#include "program.h"

void heat(double *u, double *v, int n, int steps, double rate) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          v[i] = u[i] + rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6 * u[i]);
        }
    std::swap(u, v);
  }
}

void run(const char *name, int n, int steps) {
  double *u = field<double>(size_t(n) * n * n), *v = field<double>(size_t(n) * n * n);
  measure(name, std::pow(n - 2, 3) * steps, [&] { heat(u, v, n, steps, 0.1); });
}

int main() {
  run("heat3d-514", sized(514, 34), sized(100, 7));
  run("heat3d-130", sized(130, 10), sized(2000, 9));
}
