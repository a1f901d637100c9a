// Values that are equal up to a shift are computed once, and no bit changes.
// test/compiler/shared_values.test shows which values those are.
#include <algorithm>
#include <cmath>
#include <utility>

#include "grids.h"

void roots(float *u, float *v, float *, int w, int h, int, int) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 0; x < w; ++x)
      v[y * w + x] = std::sqrt(u[(y + 1) * w + x]) - std::sqrt(u[y * w + x]) + std::sqrt(u[(y - 1) * w + x]);
}

void quotientsInATapLoop(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int dy = -2; dy <= 2; ++dy)
        for (int dx = -1; dx <= 1; ++dx) {
          const int i = std::clamp(y + dy, 0, h - 1) * w + std::clamp(x + dx, 0, w - 1);
          sum += u[i] / (1 + k[i]);
        }
      v[y * w + x] = sum;
    }
}

// Alike, but not shifts of each other: the distance between the operands, a constant, and the order differ.
void nearMisses(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = u[i - w] / (1 + k[i - w]) + u[i] / (1 + k[i + 1]) + u[i + w] / (2 + k[i + w]) + k[i + w] / (1 + u[i + w]) +
             std::sqrt(u[i - w] + y) + std::sqrt(u[i + w] + y);
    }
}

void fluxesInALine(float *u, float *v, float *, int n, int, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    const auto flux = [&](int i) { return std::sqrt(u[i] * u[i] + u[i + 1] * u[i + 1]) / (1 + u[i] * u[i]); };
    for (int i = 2; i < n - 2; ++i)
      v[i] = u[i] - 0.1f * (flux(i + 1) + flux(i) - flux(i - 1) - flux(i - 2));
    std::swap(u, v);
  }
}

void fluxes(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    const auto flux = [&](int y, int x) {
      const int i = (y + h) % h * w + (x + w) % w;
      return u[i] * u[i] / (1 + k[i]);
    };
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = u[y * w + x] - 0.1f * (flux(y, x + 1) - flux(y, x - 1) + flux(y + 1, x) - flux(y - 1, x));
    std::swap(u, v);
  }
}

// Two nests take the same root, a row apart.
void twoOutputs(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole cells(4) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        k[y * w + x] = 2 * std::sqrt(u[(y - 1) * w + x]);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = k[y * w + x] - std::sqrt(u[(y + 1) * w + x]);
  }
}

void volume(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    const auto soft = [&](int i) { return u[i] / std::sqrt(1 + u[i] * u[i]); };
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] = 0.2f * (soft(i - 1) + soft(i + 1) + soft(i - w) + soft(i + w) + soft(i - w * h) + soft(i + w * h));
        }
    std::swap(u, v);
  }
}

int main() {
  reportLoops({fluxesInALine}, {{5, 1, 1, 4}, {2001, 1, 1, 8}});
  reportLoops({roots, quotientsInATapLoop, nearMisses, fluxes, twoOutputs},
              {{1, 1, 1, 3}, {3, 4, 1, 4}, {33, 17, 1, 1}, {270, 61, 1, 5}});
  reportLoops({volume}, {{3, 4, 3, 5}, {70, 31, 12, 5}});
}
