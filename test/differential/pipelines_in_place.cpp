// Pipelines that overwrite a field whose old values neighbouring cells need. Tiles are short and blocks narrow, so that
// small grids have fringes along every axis.
// option: --tune=rows=12
// option: --mapping=systolic
#include "grids.h"

void line(float *u, float *v, float *, int n, int, int, int) {
#pragma systole cells(4) // fused
  {
    for (int i = 2; i < n - 1; ++i)
      v[i] = 0.5f * u[i - 2] + 0.25f * u[i + 1];
    for (int i = 1; i < n - 3; ++i)
      u[i] = v[i - 1] - 0.5f * v[i + 3];
  }
}

void twoSweeps(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole cells(2) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] =
            0.2f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]) + k[y * w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        u[y * w + x] =
            0.2f * (v[y * w + x - 1] + v[y * w + x + 1] + v[(y - 1) * w + x] + v[(y + 1) * w + x]) + k[y * w + x];
  }
}

// Each row needs only those above it.
void upwind(float *u, float *v, float *, int w, int h, int, int) {
#pragma systole cells(8) // fused
  {
    for (int y = 2; y < h; ++y)
      for (int x = 1; x < w; ++x)
        v[y * w + x] = u[(y - 1) * w + x - 1] - 0.5f * u[(y - 2) * w + x];
    for (int y = 2; y < h; ++y)
      for (int x = 1; x < w; ++x)
        u[y * w + x] += v[y * w + x];
  }
}

void staggeredOnATorus(float *u, float *v, float *k, int w, int h, int, int) {
#pragma systole cells(1) // fused
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        v[y * w + x] += u[y * w + (x + 1) % w] - u[y * w + x];
        k[y * w + x] += u[(y + 1) % h * w + x] - u[y * w + x];
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        u[y * w + x] += 0.5f * (v[y * w + (x + w - 1) % w] + k[(y + h - 1) % h * w + x]);
  }
}

void coloursWithAWall(float *u, float *, float *k, int w, int h, int, int) {
#pragma systole // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1 + y % 2; x < w - 1; x += 2)
        u[y * w + x] =
            0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x] - k[y * w + x]);
    for (int y = 1; y < h - 1; ++y)
      u[y * w] = u[y * w + 1];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2 - y % 2; x < w - 1; x += 2)
        u[y * w + x] =
            0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x] - k[y * w + x]);
  }
}

void volume(float *u, float *v, float *, int w, int h, int d, int) {
#pragma systole cells(2) // fused
  {
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] = u[i - 1] + u[i + w] - u[i - w * h];
        }
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          u[i] = 0.3f * (v[i + 1] + v[i - w] + v[i + w * h]);
        }
  }
}

int main() {
  reportLoops({line}, {{4, 1, 1, 1}, {37, 1, 1, 1}, {1503, 1, 1, 1}});
  reportLoops({twoSweeps, staggeredOnATorus, coloursWithAWall},
              {{1, 1, 1, 1}, {3, 3, 1, 1}, {9, 7, 1, 1}, {512, 30, 1, 1}, {611, 41, 1, 1}});
  reportLoops({upwind}, {{2, 3, 1, 1}, {1100, 27, 1, 1}, {1101, 16, 1, 1}});
  reportLoops({volume}, {{3, 3, 3, 1}, {70, 9, 5, 1}, {131, 70, 17, 1}});
}
