// The box around two sets of writes has a corner past the last element that the loop touches. Converting an array
// back from its plane must not store there.
#include "testing.h"

static void half_and_edge(int d, int h, int w, int steps, float *now, float *next) {
#pragma systole layout(padded)
  for (int t = 0; t < steps; ++t) {
    for (int z = 0; z < d; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1 + (y & 1); x + 1 < w; x += 2)
          next[(z * h + y) * w + x] = now[(z * h + y - 1) * w + x - 1] + now[(z * h + y + 1) * w + x];
    for (int z = 0; z < d; ++z)
      for (int x = 0; x < w; ++x)
        next[z * h * w + x] = 1;
    float *const held = now;
    now = next, next = held;
  }
}

int main(void) {
  const int d = 3, h = 10, w = 7;
  for (int steps = 1; steps <= 3; ++steps) {
    float *a = random_floats(d * h * w), *b = random_floats(d * h * w);
    half_and_edge(d, h, w, steps, a, b);
    REPORT(a, d * h * w), REPORT(b, d * h * w);
  }
}
