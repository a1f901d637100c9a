// Leapfrog in place, a velocity field, a high order, and a point source in every step.
// mapping: systolic
// mapping: parallel
#include "testing.h"

constexpr int kRadius = 4;

void propagate(float *older, float *newer, const float *velocity, const float *pulse, size_t nx, size_t ny, size_t nz,
               int steps) {
  const float c[kRadius + 1] = {-0.85f, 0.16f, -0.02f, 0.0025f, -0.0002f};
  const size_t plane = nx * ny;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (size_t z = kRadius; z < nz - kRadius; ++z)
      for (size_t y = kRadius; y < ny - kRadius; ++y)
        for (size_t x = kRadius; x < nx - kRadius; ++x) {
          const size_t i = z * plane + y * nx + x;
          float curve = c[0] * newer[i];
          for (unsigned r = 1; r <= kRadius; ++r)
            curve += c[r] * (newer[i + r] + newer[i - r] + newer[i + r * nx] + newer[i - r * nx] +
                             newer[i + r * plane] + newer[i - r * plane]);
          older[i] = 2 * newer[i] - older[i] + velocity[i] * curve;
        }
    older[nz / 2 * plane + ny / 2 * nx + nx / 2] += pulse[t];
    float *swap = older;
    older = newer;
    newer = swap;
  }
}

int main() {
  const size_t shapes[][3] = {{9, 9, 9}, {141, 23, 14}, {16, 50, 30}};
  for (auto [nx, ny, nz] : shapes) {
    const size_t n = nx * ny * nz;
    float *a = random_floats(n), *b = random_floats(n), *velocity = random_floats(n), *pulse = random_floats(7);
    propagate(a, b, velocity, pulse, nx, ny, nz, 7);
    REPORT(a, n), REPORT(b, n), free(velocity), free(pulse);
  }
}
