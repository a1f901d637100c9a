// Time steps of a box of K x K x K points in REAL: a weight per tap, taps in memory order, a pointer swap, a fixed
// border.
#include <utility>

void box3d_steps(REAL *in, REAL *out, int nx, int ny, int nz, int steps, const REAL *weights) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = K / 2; z < nz - K / 2; ++z)
      for (int y = K / 2; y < ny - K / 2; ++y)
        for (int x = K / 2; x < nx - K / 2; ++x) {
          REAL sum = 0;
          for (int k = 0; k < K; ++k)
            for (int j = 0; j < K; ++j)
              for (int i = 0; i < K; ++i)
                sum += weights[(k * K + j) * K + i] * in[((z + k - K / 2) * ny + y + j - K / 2) * nx + x + i - K / 2];
          out[(z * ny + y) * nx + x] = sum;
        }
    std::swap(in, out);
  }
}
