// In a loop with host statements, the wind may choose a width past the end of its table. It never does, and the nests
// fuse without a survey. The host changes the table between steps. max-launches: 20
#include "testing.h"

enum { W = 1100, H = 70, N = W * H };

static void advect(const float *width, const float *u, float *wind, float *flux, float *v) {
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x)
      wind[y * W + x] = x == 0 ? -1 : x == W - 1 ? 1 : u[y * W + x] - 0.5f;
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x)
      flux[y * W + x] = wind[y * W + x] * width[wind[y * W + x] > 0 ? x - 1 : x + 1];
  for (int y = 0; y < H; ++y)
    for (int x = 1; x < W; ++x)
      v[y * W + x] = flux[y * W + x] - flux[y * W + x - 1];
}

int main(void) {
  float *width = random_floats(W), *u = random_floats(N), *wind = random_floats(N), *flux = random_floats(N),
        *v = random_floats(N);
#pragma systole mapping(systolic)
  for (int t = 0; t < 5; ++t) {
    advect(width, u, wind, flux, v);
    printf("%a %a\n", v[W + 7], width[6 + t] = (float)t);
    advect(width, v, wind, flux, u);
    printf("%a\n", u[W + 7]);
  }
  REPORT(u, N), REPORT(v, N), REPORT(wind, N), REPORT(flux, N), REPORT(width, W);
}
