// Merged steps with point sources, which the rim takes, and with boxes inside the grid, which are masked stages.
#include <utility>

#include "grids.h"

void pluckedString(float *u, float *v, float *k, int n, int, int, int steps) {
#pragma systole steps(5) // fused
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      v[i] = 0.5f * (u[i - 1] + u[i + 1]) + u[i] - v[i];
    v[n / 3] += k[t];
    for (int i = n / 2; i < 3 * n / 4; ++i)
      v[i] *= 0.9f;
    std::swap(u, v);
  }
}

// More sources than the march keeps holes for, one of them on the border.
void sources(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
    v[h / 4 * w + w / 4] += k[t];
    v[h / 4 * w + w / 2] = 1;
    v[h / 2 * w + w / 4] -= k[t + 1];
    v[h / 2 * w + w / 2] *= 2;
    v[3 * h / 4 * w + 3 * w / 4] += 0.5f;
    v[h / 2 * w] = k[t];
    std::swap(u, v);
  }
}

static void driveAt(float *u, float *v, int w, int h, int steps, int row, int column) {
#pragma systole steps(4) // fused
  for (int t = 0; t < steps; ++t) {
    u[row * w + column] += 0.1f * t;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.5f * (u[(y - 1) * w + x + 1] + u[(y + 1) * w + x - 1]);
    std::swap(u, v);
  }
}

void sourceByArgument(float *u, float *v, float *, int w, int h, int, int steps) {
  for (const auto &[row, column] : {std::pair(h / 2, w / 3), {0, 0}, {1, w - 2}, {h - 2, w / 2}})
    driveAt(u, v, w, h, steps, row, column);
}

void heatedBlock(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
    for (int y = h / 4; y < 3 * h / 4; ++y)
      for (int x = w / 3; x < 2 * w / 3; ++x)
        v[y * w + x] += k[y * w + x] * u[(y - 1) * w + x];
    std::swap(u, v);
  }
}

// A sponge along one side, and a thin plate in the middle.
void spongeAndPlate(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.6f * u[y * w + x - 1] + 0.4f * u[(y + 1) * w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = w / 2; x < w - 1; ++x)
        v[y * w + x] *= 0.95f;
    for (int y = h / 3; y < 2 * h / 3; ++y)
      v[y * w + w / 4] = 0;
    std::swap(u, v);
  }
}

void volume(float *u, float *v, float *k, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    const auto at = [&](int z, int y, int x) { return (z * h + y) * w + x; };
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[at(z, y, x)] =
              0.3f * u[at(z + 1, y, x - 1)] + 0.3f * u[at(z, y - 1, x + 1)] + 0.4f * u[at(z - 1, y + 1, x)];
    v[at(d / 2, h / 2, w / 2)] += k[t];
    for (int z = d / 2; z < d - 1; ++z)
      for (int y = 1; y < h / 2; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[at(z, y, x)] *= 0.5f;
    std::swap(u, v);
  }
}

int main() {
  reportLoops({pluckedString}, {{9, 1, 1, 7}, {37, 1, 1, 1}, {3001, 1, 1, 13}});
  reportLoops({sources, sourceByArgument, heatedBlock, spongeAndPlate},
              {{5, 4, 1, 9}, {33, 17, 1, 6}, {270, 61, 1, 11}});
  reportLoops({volume}, {{3, 4, 3, 5}, {70, 31, 22, 7}});
}
