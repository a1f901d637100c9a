// Loops that print, or that the data ends, stay on the host, and their arrays on the GPU.
// max-copies: 65
// max-fallbacks: 1
#include <string.h>

#include "testing.h"

enum { W = 35, H = 9, N = W * H };

#define SWEEP(from, to)                                                                                                \
  for (int y = 1; y < H - 1; ++y)                                                                                      \
    for (int x = 1; x < W - 1; ++x)                                                                                    \
  (to)[y * W + x] = 0.3F * ((from)[(y - 1) * W + x] + (from)[y * W + x + 1] + (from)[y * W + x - 1])

static void disturb(float *u) { u[W + 3] += u[2 * W + 5]; }
static void (*volatile outOfSight)(float *) = disturb;

/// Scalars and text cost nothing, and an element costs only itself.
static int untilSmall(float *u, float *v, const char *label) {
  int steps = 0;
#pragma systole
  while (steps < 100 && u[4 * W + 9] > 0.25F) {
    SWEEP(u, v);
    float *old = u;
    u = v, v = old;
    const float probe = u[W + 1], twice = 2 * probe;
    if (++steps % 2 == 0)
      printf("%s %d: %a\n", label, steps, twice);
  }
  return steps;
}

static float leaveEarly(float *u, float *v, int shift) {
#pragma systole
  for (int t = 0; t < 50; ++t) {
    float edge[W]; // It ends with each step.
    for (int x = 0; x < W; ++x)
      edge[x] = u[2 * W + x] / 2;
    printf("%d\n", t);
    if (t == 1)
      continue;
    for (int x = 0; x < W; ++x)
      v[x + t] = edge[x];
    SWEEP(v, u + (t == 6 ? shift : 0));
    if (t == 2)
      outOfSight(u);
    else if (t == 3)
      u[3 * W + t] = 5, printf("set\n");
    else if (t == 4)
      for (int x = 0; x < 3; ++x)
        printf("%a\n", u[3 * W + x]);
    if (t == 7)
      return u[3 * W + 2];
  }
  return 0;
}

/// Inside a data scope, the arrays stay where they are.
static void inAScope(float *u, float *v) {
  int t = 0;
#pragma systole data(u[0 : N], v[0 : N])
#pragma systole
  do {
    SWEEP(u, v);
    printf("%a\n", v[2 * W + 2]);
    v[3 * W + 3] = (float)puts("poke") * 0;
    SWEEP(v, u);
    if (t == 2) {
#pragma systole update host(u[0 : N])
      outOfSight(u);
#pragma systole update device(u[0 : N])
    }
  } while (++t < 4);
}

int main(void) {
  float *u = random_floats(N), *v = random_floats(N), *both = random_floats(2 * N);
  u[4 * W + 9] = 1;
  printf("%d steps\n", untilSmall(u, v, "step"));
  printf("%a\n", leaveEarly(both + N, both, -N));
  inAScope(u, v);
  REPORT(u, N), REPORT(v, N), REPORT(both, 2 * N);
}
