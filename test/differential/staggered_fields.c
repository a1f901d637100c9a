// Three fields updated in place, each over a domain of its own.
// mapping: systolic
// max-launches: 300
#include "testing.h"

void shallow_water(int nx, int ny, double depth[ny][nx], double u[ny][nx + 1], double v[ny + 1][nx], int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < ny; j++)
      for (int i = 1; i < nx; i++)
        u[j][i] -= 0.3 * (depth[j][i] - depth[j][i - 1]);
    for (int j = 1; j < ny; j++)
      for (int i = 0; i < nx; i++)
        v[j][i] -= 0.3 * (depth[j][i] - depth[j - 1][i]);
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++)
        depth[j][i] -= 0.4 * (u[j][i + 1] - u[j][i] + v[j + 1][i] - v[j][i]);
  }
}

int main(void) {
  FOR_SIZES(w, h) {
    double *depth = random_doubles(w * h), *u = random_doubles((w + 1) * h), *v = random_doubles(w * (h + 1));
    shallow_water(w, h, (double (*)[w])depth, (double (*)[w + 1]) u, (double (*)[w])v, 41);
    REPORT(depth, w * h), REPORT(u, (w + 1) * h), REPORT(v, w * (h + 1));
  }
}
