// The time loop calls a sweep, a copy-back and a border update.
// mapping: systolic
// mapping: parallel
// max-copies: 100
#include "testing.h"

static void sweep(const double *u, double *v, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      v[y * w + x] = 0.25 * (u[y * w + x + 1] + u[y * w + x - 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
}

static void copyBack(double *u, const double *v, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      u[y * w + x] = v[y * w + x];
}

static void insulate(double *u, int w, int h) {
  for (int y = 0; y < h; ++y)
    u[y * w] = u[y * w + 1];
}

void solve(double *u, double *v, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t != steps; ++t) {
    sweep(u, v, w, h);
    copyBack(u, v, w, h);
    insulate(u, w, h);
  }
}

int main() {
  FOR_SIZES(w, h) {
    double *u = random_doubles((w + 1) * h), *v = random_doubles((w + 1) * h);
    solve(u, v, w + 1, h, 19);
    REPORT(u, (w + 1) * h), REPORT(v, (w + 1) * h);
  }
}
