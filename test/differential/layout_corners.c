// The box around two sets of writes has a corner past the last element that the loop touches. Converting an array
// back from its plane must not store there. Nor may it take garbage in a bool for the value that the loop stores.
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

typedef struct {
  float level;
  _Bool isSet;
} Flagged;

/// The device's copy of `out` starts as garbage, since the loop only writes it.
static void flag_odd_rows(int h, int w, Flagged *out) {
#pragma systole layout(blocks)
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x)
      for (int k = 0; k < 2; ++k)
        out[(2 * y + 1) * 2 * w + 2 * x + k].level = (float)x, out[(2 * y + 1) * 2 * w + 2 * x + k].isSet = 1;
}

int main(void) {
  static Flagged flagged[100];
  flag_odd_rows(5, 5, flagged);
  print_digest("flagged", flagged, sizeof flagged);
  const int d = 3, h = 10, w = 7;
  for (int steps = 1; steps <= 3; ++steps) {
    float *a = random_floats(d * h * w), *b = random_floats(d * h * w);
    half_and_edge(d, h, w, steps, a, b);
    REPORT(a, d * h * w), REPORT(b, d * h * w);
  }
}
