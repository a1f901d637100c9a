// No counter moves along the rows of these faces, so their distance must be told from the subscripts alone.
#include "testing.h"

static void top_and_bottom(double *s, int nx, int nz) {
#pragma systole
  for (int v = 0; v < 4; ++v)
    for (int x = 0; x < nx + 4; ++x) {
      double *plane = s + v * (nz + 4) * (nx + 4);
      plane[x] = plane[nx + 4 + x] = plane[2 * (nx + 4) + x];
      plane[(nz + 2) * (nx + 4) + x] = plane[(nz + 3) * (nx + 4) + x] = plane[(nz + 1) * (nx + 4) + x];
    }
}

static void with_members(double *u, int nx, int ny, int nz, int w, int h) {
#pragma systole
  for (int z = 1; z < nz + 1; ++z)
    for (int x = 1; x < nx + 1; ++x)
      for (int v = 0; v < 4; ++v)
        u[(z * h * w + x) * 4 + v] = u[((z * h + 1) * w + x) * 4 + v] = u[((z * h + ny + 1) * w + x) * 4 + v] = v + z;
}

int main(void) {
  for (int n = 1; n < 50; n += 20) {
    double *s = random_doubles(4 * 24 * (n + 4)), *u = random_doubles(4 * 7 * 11 * (n + 2));
    top_and_bottom(s, n, 20);
    with_members(u, n, 9, 5, n + 2, 11);
    REPORT(s, 4 * 24 * (n + 4)), REPORT(u, 4 * 7 * 11 * (n + 2));
  }
}
