// An acoustic wave by leapfrog, in place: a Laplacian of 25 points, a velocity field, a pointer swap, a fixed border.
#include <utility>

void wave3d(float *older, float *newer, const float *velocity, int nx, int ny, int nz, int steps) {
  // Eighth-order differences times 1/8, which is stable for every velocity up to 1.
  constexpr float kWeights[5] = {-205.0F / 192, 1.0F / 5, -1.0F / 40, 1.0F / 315, -1.0F / 4480};
  const int plane = nx * ny;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 4; z < nz - 4; ++z)
      for (int y = 4; y < ny - 4; ++y)
        for (int x = 4; x < nx - 4; ++x) {
          const int i = z * plane + y * nx + x;
          float curve = kWeights[0] * newer[i];
          for (int r = 1; r <= 4; ++r)
            curve += kWeights[r] * (newer[i - r * plane] + newer[i - r * nx] + newer[i - r] + newer[i + r] +
                                    newer[i + r * nx] + newer[i + r * plane]);
          older[i] = 2 * newer[i] - older[i] + velocity[i] * curve;
        }
    std::swap(older, newer);
  }
}
