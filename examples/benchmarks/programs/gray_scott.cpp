// Reaction and diffusion of two fields on a torus, wrapped with a remainder.
#include "program.h"

void react(float *u, float *v, float *u2, float *v2, int w, int h, int steps, float feed, float kill) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const int i = y * w + x, west = y * w + (x + w - 1) % w, east = y * w + (x + 1) % w;
        const int north = (y + h - 1) % h * w + x, south = (y + 1) % h * w + x;
        const float rate = u[i] * v[i] * v[i];
        u2[i] = u[i] + 0.16f * (u[west] + u[east] + u[north] + u[south] - 4 * u[i]) - rate + feed * (1 - u[i]);
        v2[i] = v[i] + 0.08f * (v[west] + v[east] + v[north] + v[south] - 4 * v[i]) + rate - (feed + kill) * v[i];
      }
    std::swap(u, u2), std::swap(v, v2);
  }
}

int main() {
  const int w = sized(4096, 140), h = sized(4096, 37), steps = sized(400, 19);
  float *u = field<float>(w * h, 0.5, 1), *v = field<float>(w * h, 0, 0.3), *u2 = field<float>(w * h),
        *v2 = field<float>(w * h);
  measure("gray-scott", double(w) * h * steps, [&] { react(u, v, u2, v2, w, h, steps, 0.035f, 0.06f); });
}
