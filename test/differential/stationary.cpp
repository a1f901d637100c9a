// Time loops on tiles that stand still, which are their third and fourth plans.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "testing.h"

struct Grid {
  float *a, *b, *c;
  int w, h, steps;
};

void fixedBorder(Grid g) {
  const int w = g.w;
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int y = 1; y < g.h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        g.b[i] = g.a[i] + 0.2f * (g.a[i - 1] + g.a[i + 1] + g.a[i - w] + g.a[i + w] - 4 * g.a[i]);
      }
    std::swap(g.a, g.b);
  }
}

// It reaches further than a thread has cells, and reads a third array cell by cell.
void wideBox(Grid g) {
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int y = 1; y < g.h - 1; ++y)
      for (int x = 6; x < g.w - 2; ++x) {
        float sum = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -6; dx <= 2; dx += 4)
            sum += g.a[(y + dy) * g.w + x + dx];
        g.b[y * g.w + x] = 0.1f * sum * g.c[y * g.w + x];
      }
    std::swap(g.a, g.b);
  }
}

void clamped(Grid g) {
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int y = 0; y < g.h; ++y)
      for (int x = 0; x < g.w; ++x)
        g.b[y * g.w + x] = 0.3f * (g.a[y * g.w + std::max(x - 1, 0)] + g.a[std::min(y + 1, g.h - 1) * g.w + x] +
                                   g.a[y * g.w + x] / (1 + g.a[y * g.w + x] * g.a[y * g.w + x]));
    std::swap(g.a, g.b);
  }
}

void torus(Grid g) {
#pragma systole // stationary
  for (int t = g.steps; t > 0; --t) {
    for (int y = 0; y < g.h; ++y)
      for (int x = 0; x < g.w; ++x)
        g.b[y * g.w + x] = 0.5f * (g.a[(y + 1) % g.h * g.w + (x + g.w - 1) % g.w] + g.a[y * g.w + (x + 1) % g.w]) +
                           1e-3f * ((x + 3 * y + t) % 5);
    std::swap(g.a, g.b);
  }
}

void ghostsSourceAndReceiver(Grid g) {
  const int w = g.w, h = g.h;
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      g.a[y * w] = g.a[y * w + 1], g.a[y * w + w - 1] = -g.a[y * w + w - 2];
    for (int x = 0; x < w; ++x)
      g.a[x] = g.a[(h - 2) * w + x], g.a[(h - 1) * w + x] = g.a[w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        g.b[y * w + x] = 0.5f * (g.a[(y - 1) * w + x + 1] + g.a[(y + 1) * w + x - 1]);
    g.b[h / 2 * w + w / 2] += 1;
    g.c[t] = g.b[h / 2 * w + 2];
    std::swap(g.a, g.b);
  }
}

void redBlack(Grid g) {
  const int w = g.w;
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int y = 1; y < g.h - 1; ++y)
        for (int x = 1 + (y + colour) % 2; x < w - 1; x += 2)
          g.a[y * w + x] =
              0.25f * (g.a[y * w + x - 1] + g.a[y * w + x + 1] + g.a[(y - 1) * w + x] + g.a[(y + 1) * w + x]);
}

void leapfrog(Grid g) {
  const int w = g.w;
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int y = 1; y < g.h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        g.c[i] = g.b[i] - g.a[i] + 0.2f * (g.b[i - 1] + g.b[i + 1] + g.b[i - w] + g.b[i + w]);
      }
    float *oldest = g.a;
    g.a = g.b, g.b = g.c, g.c = oldest;
  }
}

void untilSteady(Grid g) {
  float *u = g.a, *v = g.b;
  const int w = g.w, h = g.h;
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    float change = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        v[y * w + x] = 0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
        change = std::fmax(change, std::fabs(v[y * w + x] - u[y * w + x]));
      }
    std::swap(u, v);
    printf("%a\n", change);
    if (change < 0.05f)
      break;
  }
}

void line(Grid g) {
#pragma systole // stationary
  for (int t = 0; t < g.steps; ++t) {
    for (int i = 2; i < g.w * g.h - 1; ++i)
      g.b[i] = 0.5f * (g.a[i - 2] + g.a[i + 1]);
    std::swap(g.a, g.b);
  }
}

void volume(double *u, double *v, int nx, int ny, int nz, int steps) {
#pragma systole // stationary
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 1; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          const int i = (z * ny + y) * nx + x;
          v[i] = 0.25 * (u[i - 1] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny + 1]);
        }
    std::swap(u, v);
  }
}

int main() {
  // One tile, several, and enough steps for the runtime to change plans between its legs.
  for (const auto &[w, h, steps] : {std::tuple(9, 7, 6), {171, 101, 12}, {30, 20, 150}})
    for (const auto loop :
         {fixedBorder, wideBox, clamped, torus, ghostsSourceAndReceiver, redBlack, leapfrog, untilSteady, line}) {
      const Grid g = {random_floats(w * h), random_floats(w * h), random_floats(w * h), w, h, steps};
      loop(g);
      REPORT(g.a, w * h), REPORT(g.b, w * h), REPORT(g.c, w * h);
    }
  // Just over a tile, with steps enough for a halo as wide as the grid.
  for (const auto &[w, h] : {std::pair(49, 49), {97, 9}, {162, 9}, {9, 99}}) {
    const Grid g = {random_floats(w * h), random_floats(w * h), nullptr, w, h, 110};
    fixedBorder(g);
    REPORT(g.a, w * h), REPORT(g.b, w * h);
  }
  const int nx = 37, ny = 19, nz = 20;
  double *u = random_doubles(nx * ny * nz), *v = random_doubles(nx * ny * nz);
  volume(u, v, nx, ny, nz, 7);
  REPORT(u, nx * ny * nz), REPORT(v, nx * ny * nz);
}
