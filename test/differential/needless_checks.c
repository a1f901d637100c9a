// Loops whose cells are independent, and which no check at the call may send to the CPU.
#include "testing.h"

// `t % w` does not make the time loop one over the cells of a grid.
static void moving_source(float *e, float *m, int w, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int x = 0; x < w - 1; ++x)
      m[x] += 0.5f * (e[x + 1] - e[x]);
    for (int x = 1; x < w; ++x)
      e[x] += 0.5f * (m[x] - m[x - 1]);
    e[t % w] += 1;
  }
}

// Beside a reduction, nests with the same loops are joined. Walls are not.
static int two_walls(long h, long w, long pitch, int *u, int *v, int steps) {
  int bits = 0;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (long layer = 0; layer < 2; ++layer)
      for (long y = 0; y < h; ++y)
        u[y * pitch + layer] = u[y * pitch + w - 4 + layer];
    for (long layer = 0; layer < 2; ++layer)
      for (long y = 0; y < h; ++y)
        u[y * pitch + w - 2 + layer] = u[y * pitch + 2 + layer];
    for (long y = 0; y < h; ++y)
      for (long x = 2; x < w - 2; ++x) {
        v[y * pitch + x] = u[y * pitch + x - 2] ^ u[y * pitch + x + 2];
        bits ^= v[y * pitch + x];
      }
    for (long y = 0; y < h; ++y)
      for (long x = 0; x < w; ++x)
        u[y * pitch + x] = v[y * pitch + x];
  }
  return bits;
}

int main(void) {
  float *e = random_floats(64), *m = random_floats(64);
  moving_source(e, m, 64, 70);
  REPORT(e, 64), REPORT(m, 64);
  int *u = (int *)random_floats(9 * 40), *v = (int *)random_floats(9 * 40);
  printf("%d\n", two_walls(9, 40, 40, u, v, 3));
  REPORT(u, 9 * 40), REPORT(v, 9 * 40);
}
