// Merged steps between walls of several depths, in thin loops, in one loop for all sides, and in helpers.
#include <utility>

#include "grids.h"

void rod(float *u, float *v, float *, int n, int, int, int steps) {
#pragma systole steps(6) // fused
  for (int t = 0; t < steps; ++t) {
    for (int i = 2; i < n - 2; ++i)
      v[i] = 0.4f * u[i - 2] + 0.1f * u[i] + 0.5f * u[i + 2];
    for (int g = 0; g < 2; ++g)
      v[g] = v[3 - g];
    v[n - 2] = 0;
    v[n - 1] = -v[n - 3];
    std::swap(u, v);
  }
}

void allSidesInOneLoop(float *u, float *v, float *, int n, int, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i) {
      u[i * n] = -u[i * n + 1];
      u[i * n + n - 1] = u[i * n + n - 2];
      u[i] = u[n + i];
      u[(n - 1) * n + i] = 0.5f * u[(n - 2) * n + i];
    }
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        v[y * n + x] = 0.25f * (u[y * n + x - 1] + u[y * n + x + 1] + u[(y - 1) * n + x] + u[(y + 1) * n + x]);
    std::swap(u, v);
  }
}

template <int kDepth> static void mirror(float *f, int w, int h) {
  for (int y = kDepth; y < h - kDepth; ++y)
    for (int g = 0; g < kDepth; ++g) {
      f[y * w + kDepth - 1 - g] = f[y * w + kDepth + g];
      f[y * w + w - kDepth + g] = f[y * w + w - kDepth - 1 - g];
    }
  for (int g = 0; g < kDepth; ++g)
    for (int x = 0; x < w; ++x) {
      f[(kDepth - 1 - g) * w + x] = f[(kDepth + g) * w + x];
      f[(h - kDepth + g) * w + x] = f[(h - kDepth - 1 - g) * w + x];
    }
}

void threeDeep(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    mirror<3>(u, w, h);
    for (int y = 3; y < h - 3; ++y)
      for (int x = 3; x < w - 3; ++x)
        v[y * w + x] = 0.5f * u[(y - 3) * w + x + 3] + 0.3f * u[y * w + x - 3] + 0.2f * u[(y + 3) * w + x - 1];
    std::swap(u, v);
  }
}

void beforeEachStage(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    mirror<1>(u, w, h);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        k[y * w + x] = u[y * w + x - 1] - u[(y + 1) * w + x];
    mirror<1>(k, w, h);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = u[y * w + x] + 0.1f * (k[y * w + x + 1] - k[(y - 1) * w + x]);
    std::swap(u, v);
  }
}

// A loop for each side, an inflow that changes with time, an outflow that is extrapolated, and corners of their own.
void eachSideItsOwn(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(4) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.7f * u[(y - 1) * w + x - 1] + 0.3f * u[(y + 1) * w + x + 1];
    for (int y = 1; y < h - 1; ++y)
      v[y * w] = k[y] + 0.01f * t;
    for (int y = h - 2; y > 0; --y)
      v[y * w + w - 1] = 1.5f * v[y * w + w - 2] - 0.5f * v[y * w + w - 3];
    for (int x = 1; x < w - 1; ++x)
      v[x] = v[w + x];
    v[0] = 0.5f * (v[1] + v[w]);
    std::swap(u, v);
  }
}

void pipeline(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole cells(2) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        k[y * w + x] = u[y * w + x - 1] + u[(y + 1) * w + x];
    mirror<1>(k, w, h);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = k[y * w + x + 1] - k[(y - 1) * w + x - 1];
  }
}

void tank(float *u, float *v, float *, int w, int h, int d, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    const auto at = [&](int z, int y, int x) { return (z * h + y) * w + x; };
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        u[at(z, y, 0)] = u[at(z, y, 1)], u[at(z, y, w - 1)] = -u[at(z, y, w - 2)];
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        u[at(d - 1, y, x)] = u[at(d - 2, y, x)];
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[at(z, y, x)] =
              0.3f * u[at(z + 1, y, x - 1)] + 0.3f * u[at(z, y - 1, x + 1)] + 0.4f * u[at(z - 1, y + 1, x)];
    std::swap(u, v);
  }
}

#define AT(y, x) ((x) + (side + 2) * (y))

// The side counts the inner cells, so the last row starts at side * side + 3 * side + 2.
void squareWithGhosts(float *u, float *v, int side, int sign, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y <= side; ++y)
      for (int x = 1; x <= side; ++x)
        v[AT(y, x)] = 0.25f * (u[AT(y - 1, x)] + u[AT(y + 1, x)] + u[AT(y, x - 1)] + u[AT(y, x + 1)]);
    for (int i = 1; i <= side; ++i) {
      v[AT(0, i)] = sign == 1 ? -v[AT(1, i)] : v[AT(1, i)];
      v[AT(side + 1, i)] = v[AT(side, i)];
      v[AT(i, 0)] = v[AT(i, 1)];
      v[AT(i, side + 1)] = v[AT(i, side)];
    }
    std::swap(u, v);
  }
}

int main() {
  reportLoops(
      {[](float *u, float *v, float *, int w, int, int, int steps) { squareWithGhosts(u, v, w - 2, w % 2, steps); }},
      {{3, 3, 1, 5}, {18, 18, 1, 4}, {141, 141, 1, 13}});
  reportLoops({rod}, {{8, 1, 1, 7}, {37, 1, 1, 1}, {3001, 1, 1, 15}});
  reportLoops({allSidesInOneLoop}, {{3, 3, 1, 5}, {18, 18, 1, 4}, {141, 141, 1, 11}});
  reportLoops({threeDeep, beforeEachStage, eachSideItsOwn, pipeline},
              {{9, 10, 1, 9}, {33, 17, 1, 6}, {270, 61, 1, 11}});
  reportLoops({tank}, {{3, 4, 3, 5}, {70, 31, 22, 7}});
}
