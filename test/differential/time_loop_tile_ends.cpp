// Sizes that end at, before and after the end of a tile, so that the border meets every lane, warp and cell of one,
// and the outermost tiles do with and without their outer halo. The two buffers have different borders.
// option: --tune=warps=4,middle=3
// mapping: systolic
#include <utility>

#include "testing.h"

void volume(float *u, float *v, int nx, int ny, int nz) {
#pragma systole steps(3) cells(2)
  for (int t = 0; t < 4; ++t) {
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 1; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          const int i = (z * ny + y) * nx + x;
          v[i] = u[i - nx * ny - nx - 1] - 0.5F * u[i - nx + 1] + 0.25F * u[i + nx - 1] - u[i + nx * ny + nx + 1];
        }
    std::swap(u, v);
  }
}

// A border of two columns, in lanes of three cells.
void plate(double *u, double *v, int w, int h) {
#pragma systole steps(3) cells(3)
  for (int t = 0; t < 4; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x;
        v[i] = u[i - w - 2] - 0.5 * u[i - 1] + 0.25 * u[i + 1] - u[i + w + 2];
      }
    std::swap(u, v);
  }
}

int main() {
  for (int more = 0; more < 7; ++more) {
    const int nx = 117 + more, ny = 15 + more, n = nx * ny * 12;
    float *u = random_floats(n), *v = random_floats(n);
    volume(u, v, nx, ny, 12);
    REPORT(u, n), REPORT(v, n);
  }
  for (int w = 170; w < 184; ++w) {
    double *u = random_doubles(w * 16), *v = random_doubles(w * 16);
    plate(u, v, w, 16);
    REPORT(u, w * 16), REPORT(v, w * 16);
  }
}
