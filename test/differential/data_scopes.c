// Data scopes in C: nested, on sub-ranges, with each use, left in each way, and around a fallback.
// max-copies: 18
// max-fallbacks: 2
#include "testing.h"

enum { W = 37, H = 12, N = W * H };

static void sweep(const float *u, float *v, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      v[y * w + x] = 0.4F * (u[(y - 1) * w + x] + u[y * w + x + 1] + u[y * w + x - 1]);
}

/// Writes only some cells, with weights and a bias that may be resident too.
static void clip(const float *u, float *v, const float *weights, const float *bias, int n) {
#pragma systole
  for (int i = 0; i < n - 2; ++i)
    if (u[i] > 0.5F)
      v[i] = weights[0] * u[i] + weights[1] * u[i + 1] + weights[2] * u[i + 2] + *bias;
}

static int step(float *u, float *v, int t) {
#pragma systole data(u[W : N - W], v[ : N])
  {
    sweep(u, v, W, H);
    if (t % 2)
      return 1;
    sweep(v, u, W, H);
  }
  return 2;
}

int main(void) {
  float *u = random_floats(N), *v = random_floats(N), *out = random_floats(N), *tmp = random_floats(N);
  int sweeps = 0;
#pragma systole data(u[0 : N]) data(v[0 : N], out[0 : 0])
  for (int t = 0;; ++t) {
    sweeps += step(u, v, t);
    if (t == 5) {
#pragma systole update host(u[3 * W + 5 : 2 * W])
      printf("%a %a\n", u[3 * W + 5], u[5 * W + 4]);
      u[4 * W] = u[4 * W + 7] = 3;
#pragma systole update device(u[4 * W : 8])
      sweep(u, u + 1, W, H - 1);
      sweep(v, v, W, H);
    }
    if (t == 20)
      goto done;
  }
done:
  printf("%d sweeps\n", sweeps);

#pragma systole data(in : u[0 : N], scratch : tmp[0 : N], out : out[0 : N])
  for (int t = 0; t < 9; ++t) {
    sweep(u, tmp, W, H);
    clip(u, out, tmp + W + 1, tmp + 2 * W + 2, N);
  }

  static float grid[H][W];
#pragma systole data(grid)
  {
    sweep(v, &grid[0][0], W, H);
#pragma systole update host(grid[2 : 2][0 : W])
    printf("%a\n", grid[3][9]);
    grid[3][9] = -1; // It stays: the device has nothing newer.
#pragma systole update device(grid[3][9 : 1])
  }
  print_digest("grid", grid, sizeof grid);
  REPORT(u, N), REPORT(v, N), REPORT(out, N), free(tmp);
}
