// Transfers between a grid and one of half its size, fused with the sweeps around them.
#include <cstring>
#include <initializer_list>
#include <utility>

#include "testing.h"

struct Level {
  float *u, *f, *spare;
  int w, h;
};

static void jacobi(const float *u, float *v, const float *f, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = 0.2f * (u[i] + u[i - w] + u[i - 1] + u[i + 1] + u[i + w] + f[i]);
    }
}

// `w` and `fine.w` are two variables.
void smoothAndRestrict(Level fine, Level coarse) {
  const int w = fine.w;
#pragma systole cells(2) // fused
  {
    jacobi(fine.u, fine.spare, fine.f, fine.w, fine.h);
    jacobi(fine.spare, fine.u, fine.f, fine.w, fine.h);
    const auto residual = [&](int i) {
      return fine.f[i] - 4 * fine.u[i] + fine.u[i - w] + fine.u[i - 1] + fine.u[i + 1] + fine.u[i + w];
    };
    for (int y = 1; y < coarse.h - 1; ++y)
      for (int x = 1; x < coarse.w - 1; ++x) {
        const int i = 2 * y * w + 2 * x;
        coarse.f[y * coarse.w + x] = 2 * residual(i) + 0.5f * (residual(i - w) + residual(i + 1));
        coarse.u[y * coarse.w + x] = 0;
      }
  }
}

void fullWeighting(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h, m = coarse.w;
  float *r = fine.spare;
#pragma systole scratch(r) cells(4) // fused
  {
    jacobi(fine.u, r, fine.f, w, h);
    for (int j = 1; j < coarse.h - 1; ++j)
      for (int i = 1; i < m - 1; ++i) {
        float sum = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx)
            sum += (2 - dy * dy) * (2 - dx * dx) * r[(2 * j + dy) * w + 2 * i + dx];
        coarse.f[j * m + i] = sum / 16;
      }
  }
  memset(r, 0, sizeof *r * w * h);
}

void smoothInALoop(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h;
  float *u = fine.u, *v = fine.spare;
#pragma systole cells(2) // fused
  {
    for (int sweep = 0; sweep < 3; ++sweep) {
      jacobi(u, v, fine.f, w, h);
      std::swap(u, v);
    }
    for (int y = 1; y < coarse.h - 1; ++y)
      for (int x = 1; x < coarse.w - 1; ++x)
        coarse.f[y * coarse.w + x] = u[2 * y * w + 2 * x] - u[2 * y * w + 2 * x - 1];
  }
}

void byTheFineCells(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h;
#pragma systole cells(4) // fused
  {
    jacobi(fine.u, fine.spare, fine.f, w, h);
    for (int y = 2; y < h - 2; y += 2)
      for (int x = 2; x < w - 2; x += 2)
        coarse.f[y / 2 * coarse.w + x / 2] = fine.spare[y * w + x] + fine.spare[(y - 1) * w + x + 1];
  }
}

void averageOfFour(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h;
#pragma systole cells(2) // fused
  {
    const float *v = fine.spare;
    jacobi(fine.u, fine.spare, fine.f, w, h);
    for (int y = 1; y <= (h - 2) / 2; ++y)
      for (int x = 1; x <= (w - 2) / 2; ++x)
        coarse.f[y * coarse.w + x] = 0.25f * (v[(2 * y - 1) * w + 2 * x - 1] + v[(2 * y - 1) * w + 2 * x] +
                                              v[2 * y * w + 2 * x - 1] + v[2 * y * w + 2 * x]);
  }
}

void alongRowsAlone(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h;
#pragma systole cells(2) // fused
  {
    jacobi(fine.u, fine.spare, fine.f, w, h);
    for (int y = 0; y < coarse.h; ++y)
      for (int x = 0; x < w / 3; ++x)
        if (const float peak = fine.spare[y * w + 3 * x + 2]; fine.spare[y * w + 3 * x] > peak)
          coarse.f[y * coarse.w + x] = peak;
  }
}

void interpolateAndSmooth(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h;
#pragma systole cells(2) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const float *above = coarse.u + y / 2 * coarse.w, *below = coarse.u + (y + 1) / 2 * coarse.w;
        fine.u[y * w + x] += 0.25f * (above[x / 2] + above[(x + 1) / 2] + below[x / 2] + below[(x + 1) / 2]);
      }
    jacobi(fine.u, fine.spare, fine.f, w, h);
    jacobi(fine.spare, fine.u, fine.f, w, h);
  }
}

void byTheCoarseCells(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h, m = coarse.w;
  const float *e = coarse.u;
#pragma systole cells(4) // fused
  {
    for (int y = 0; y < h / 2; ++y)
      for (int x = 0; x < w / 2; ++x) {
        fine.u[2 * y * w + 2 * x] += e[y * m + x];
        fine.u[2 * y * w + 2 * x + 1] += 0.5f * (e[y * m + x] + e[y * m + x + 1]);
        fine.u[(2 * y + 1) * w + 2 * x] += 0.5f * (e[y * m + x] + e[(y + 1) * m + x]);
        fine.u[(2 * y + 1) * w + 2 * x + 1] += 0.5f * (e[y * m + x] + e[(y + 1) * m + x + 1]);
      }
    jacobi(fine.u, fine.spare, fine.f, w, h);
  }
}

// A picture of each step, at half the size.
void film(Level fine, Level coarse) {
  const int w = fine.w, h = fine.h, m = coarse.w;
  float *frames = random_floats(7 * m * coarse.h);
#pragma systole steps(3) // fused
  for (int t = 0; t < 7; ++t) {
    jacobi(fine.u, fine.spare, fine.f, w, h);
    jacobi(fine.spare, fine.u, fine.f, w, h);
    for (int y = 0; y < h / 2; ++y)
      for (int x = 0; x < w / 2; ++x)
        frames[(t * coarse.h + y) * m + x] = fine.u[2 * y * w + 2 * x];
  }
  REPORT(frames, 7 * m * coarse.h);
}

static Level levelOf(int w, int h) { return {random_floats(w * h), random_floats(w * h), random_floats(w * h), w, h}; }

int main() {
  const int sizes[][2] = {{3, 3}, {5, 5}, {17, 9}, {64, 34}, {321, 67}};
  for (const auto transfer : {smoothAndRestrict, fullWeighting, smoothInALoop, byTheFineCells, averageOfFour,
                              alongRowsAlone, interpolateAndSmooth, byTheCoarseCells, film})
    for (const auto &[w, h] : sizes) {
      const Level fine = levelOf(w, h), coarse = levelOf(w / 2 + 1, h / 2 + 1);
      transfer(fine, coarse);
      for (const Level &level : {fine, coarse})
        for (float *array : {level.u, level.f, level.spare})
          REPORT(array, level.w * level.h);
    }
}
