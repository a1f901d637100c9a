// Passes so deep that a patch of the rim does not fit in shared memory, and lies in a workspace.
// test/compiler/explain_rims.test shows that these do.
#include <algorithm>
#include <utility>

#include "grids.h"

void plane(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(12) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.1f * u[std::max(y - 4, 0) * w + x] + 0.2f * u[y * w + (x < 4 ? x + w - 4 : x - 4)] +
                       0.3f * u[y * w + (x + 4 < w ? x + 4 : x + 4 - w)] + 0.4f * u[std::min(y + 4, h - 1) * w + x];
    std::swap(u, v);
  }
}

void volume(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(8) // fused
  for (int t = 0; t < steps; ++t) {
    const auto at = [&](int z, int y, int x) {
      return u[(std::clamp(z, 0, d - 1) * h + std::clamp(y, 0, h - 1)) * w + std::clamp(x, 0, w - 1)];
    };
    for (int z = 0; z < d; ++z)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          v[(z * h + y) * w + x] = 0.6f * at(z - 1, y + 1, x - 1) + 0.4f * at(z + 1, y - 1, x + 1);
    std::swap(u, v);
  }
}

int main() {
  reportLoops({plane}, {{9, 7, 1, 13}, {150, 110, 1, 14}});
  reportLoops({volume}, {{5, 4, 3, 9}, {24, 21, 20, 10}});
}
