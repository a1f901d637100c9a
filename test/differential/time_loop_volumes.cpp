// Merged steps in three dimensions, where the warps of a block exchange rows, and on bytes.
// mapping: systolic
#include <utility>

#include "testing.h"

void star(double *u, double *v, const double *c, int nx, int ny, int nz, int steps) {
#pragma systole steps(3)
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 2; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          const int i = (z * ny + y) * nx + x;
          v[i] = c[0] * u[i - nx * ny] + c[1] * u[i - nx] + c[2] * u[i - 1] - c[3] * u[i + 1] + c[4] * u[i + 2 * nx] -
                 c[5] * u[i + nx * ny];
        }
    std::swap(u, v);
  }
}

void box(double *u, double *v, const double *c, int nx, int ny, int nz, int steps) {
#pragma systole steps(2)
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 1; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          double sum = 0;
          for (int k = 0; k < 3; ++k)
            for (int j = 0; j < 3; ++j)
              for (int i = 0; i < 3; ++i)
                sum += c[9 * k + 3 * j + i] * u[((z + k - 1) * ny + y + j - 1) * nx + x + i - 1];
          v[(z * ny + y) * nx + x] = sum / 14;
        }
    std::swap(u, v);
  }
}

void life(uint8_t *now, uint8_t *next, int w, int h, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        int alive = 0;
        for (int j = -1; j <= 1; ++j)
          for (int i = -1; i <= 1; ++i)
            alive += now[(y + j) * w + x + i] & 1;
        next[y * w + x] = alive == 3 || (alive == 4 && now[y * w + x] & 1);
      }
    std::swap(now, next);
  }
}

int main() {
  const int sizes[][4] = {{3, 4, 3, 5}, {17, 9, 12, 8}, {190, 110, 22, 4}};
  for (const auto loop : {star, box})
    for (const auto &[nx, ny, nz, steps] : sizes) {
      const int n = nx * ny * nz;
      double *u = random_doubles(n), *v = random_doubles(n), *c = random_doubles(27);
      loop(u, v, c, nx, ny, nz, steps);
      REPORT(u, n), REPORT(v, n), free(c);
    }
  FOR_SIZES(w, h) {
    uint8_t *now = random_bytes(w * h), *next = random_bytes(w * h);
    life(now, next, w, h, 7);
    REPORT(now, w * h), REPORT(next, w * h);
  }
}
