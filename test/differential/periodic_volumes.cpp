// Merged steps in volumes that wrap around, along all axes or along some.
#include <utility>

#include "grids.h"

void byRemainder(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 0; z < d; ++z)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
          const auto at = [&](int dz, int dy, int dx) {
            return u[((z + dz + d) % d * h + (y + dy + h) % h) * w + (x + dx + w) % w];
          };
          v[(z * h + y) * w + x] = 0.1f * at(-1, 0, 0) + 0.2f * at(0, -1, 1) + 0.3f * at(0, 1, -1) + 0.4f * at(1, 0, 0);
        }
    std::swap(u, v);
  }
}

// Clamped along z.
void byNeighbourIndices(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 0; z < d; ++z) {
      const int below = z > 0 ? z - 1 : 0;
      for (int y = 0; y < h; ++y) {
        const int south = y == h - 1 ? 0 : y + 1;
        for (int x = 0; x < w; ++x) {
          const int west = x == 0 ? w - 1 : x - 1;
          v[(z * h + y) * w + x] =
              0.5f * u[(below * h + y) * w + x] + 0.3f * u[(z * h + south) * w + x] + 0.2f * u[(z * h + y) * w + west];
        }
      }
    }
    std::swap(u, v);
  }
}

void byGhostCells(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    const auto at = [&](int z, int y, int x) { return (z * h + y) * w + x; };
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        u[at(z, y, 0)] = u[at(z, y, w - 2)], u[at(z, y, w - 1)] = u[at(z, y, 1)];
    for (int z = 1; z < d - 1; ++z)
      for (int x = 0; x < w; ++x)
        u[at(z, 0, x)] = u[at(z, h - 2, x)], u[at(z, h - 1, x)] = u[at(z, 1, x)];
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        u[at(0, y, x)] = u[at(d - 2, y, x)], u[at(d - 1, y, x)] = u[at(1, y, x)];
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[at(z, y, x)] = 0.6f * u[at(z - 1, y - 1, x - 1)] + 0.4f * u[at(z + 1, y + 1, x + 1)];
    std::swap(u, v);
  }
}

int main() {
  reportLoops({byRemainder, byNeighbourIndices, byGhostCells}, {{3, 4, 3, 5}, {17, 9, 12, 8}, {70, 31, 22, 7}});
}
