// In a volume whose border is only kept, the march takes all of the interior, and restores the border at each step.
// test/compiler/explain_rims.test shows that these do.
#include <utility>

#include "grids.h"

// The two buffers have different borders, and the depth is odd.
void swapped(float *u, float *v, float *k, int w, int h, int d, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] = k[i] * (u[i - w * h - w - 1] + u[i + w * h + w + 1]) + 0.1f * (u[i - w + 1] - u[i + w - 1]);
        }
    std::swap(u, v);
  }
}

void twoDeep(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 2; z < d - 2; ++z)
      for (int y = 2; y < h - 2; ++y)
        for (int x = 2; x < w - 2; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] =
              0.1f * (u[i - 2] + u[i + 2] + u[i - 2 * w] + u[i + 2 * w] + u[i - 2 * w * h] + u[i + 2 * w * h]) - v[i];
        }
    std::swap(u, v);
  }
}

void copiedBack(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] = 0.2f * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w] + u[i + w * h]);
        }
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          u[(z * h + y) * w + x] = v[(z * h + y) * w + x];
  }
}

int main() { reportLoops({swapped, twoDeep, copiedBack}, {{5, 5, 5, 5}, {17, 13, 9, 8}, {150, 53, 11, 7}}); }
