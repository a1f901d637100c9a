#include "diffuse.h"

static void sweep(const float *from, float *to, int h, int w) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      to[y * w + x] =
          0.25F * (from[(y - 1) * w + x] + from[y * w + x - 1] + from[y * w + x + 1] + from[(y + 1) * w + x]);
}

void diffuse(float *u, float *spare, int height, int width, int steps) {
#pragma systole
  for (int step = 0; step < steps; ++step) {
    sweep(u, spare, height, width);
    sweep(spare, u, height, width);
  }
}
