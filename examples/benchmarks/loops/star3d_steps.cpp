// Time steps of a 3D star of radius R in REAL: a weight per tap, taps in memory order, a pointer swap, a fixed border.
#include <utility>

void star3d_steps(REAL *in, REAL *out, int nx, int ny, int nz, int steps, const REAL *weights) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = R; z < nz - R; ++z)
      for (int y = R; y < ny - R; ++y)
        for (int x = R; x < nx - R; ++x) {
          REAL sum = 0;
          for (int d = -R; d < 0; ++d)
            sum += weights[R + d] * in[((z + d) * ny + y) * nx + x];
          for (int d = -R; d < 0; ++d)
            sum += weights[2 * R + d] * in[(z * ny + y + d) * nx + x];
          for (int d = -R; d <= R; ++d)
            sum += weights[3 * R + d] * in[(z * ny + y) * nx + x + d];
          for (int d = 1; d <= R; ++d)
            sum += weights[4 * R + d] * in[(z * ny + y + d) * nx + x];
          for (int d = 1; d <= R; ++d)
            sum += weights[5 * R + d] * in[((z + d) * ny + y) * nx + x];
          out[(z * ny + y) * nx + x] = sum;
        }
    std::swap(in, out);
  }
}
