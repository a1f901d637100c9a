// A residual decides when to stop, and the host prints it meanwhile. The grids stay on the device.
// mapping: systolic
// max-copies: 30
#include "testing.h"

#include <cmath>
#include <utility>

static int relax(float *u, float *v, int w, int h) {
  int iteration = 0;
  float change = 1;
#pragma systole
  while (change > 0.01F && iteration < 200) {
    change = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = 0.2F * (u[i] + u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
        change = std::fmax(change, std::fabs(v[i] - u[i]));
      }
    std::swap(u, v);
    if (iteration % 10 == 0)
      printf("%d %a\n", iteration, change);
    ++iteration;
  }
  return iteration;
}

int main() {
  const int w = 203, h = 21;
  float *u = random_floats(w * h), *v = random_floats(w * h);
  for (int i = 0; i < w * h; ++i)
    v[i] = u[i];
  printf("%d\n", relax(u, v, w, h));
  REPORT(u, w * h), REPORT(v, w * h);
}
