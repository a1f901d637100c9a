/* The steady temperature of a plate with one hot edge, by Jacobi's method. docs/tutorial.md follows this program.
 *
 *   plate [SIDE] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static float solve(float *u, float *v, int n, float tolerance) {
  float change = INFINITY;
#pragma systole
  for (int sweep = 1; change > tolerance; ++sweep) {
    change = 0;
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        v[y * n + x] = 0.25F * (u[(y - 1) * n + x] + u[y * n + x - 1] + u[y * n + x + 1] + u[(y + 1) * n + x]);
        change = fmaxf(change, fabsf(v[y * n + x] - u[y * n + x]));
      }
    float *old = u;
    u = v;
    v = old;
    if (sweep % 100 == 0)
      printf("sweep %d: change %.4f\n", sweep, change);
  }
  return u[4 * n + n / 2];
}

int main(int argc, char **argv) {
  const long n = argc > 1 ? strtol(argv[1], NULL, 10) : 64;
  float *u = n > 4 && n <= 32768 ? calloc(2 * n * n, sizeof *u) : NULL;
  if (!u) {
    fprintf(stderr, "usage: plate [SIDE], with a side from 5 to 32768 that fits in memory\n");
    return 1;
  }
  float *v = u + n * n;
  for (int x = 0; x < n; ++x)
    u[x] = v[x] = 100;
  printf("four rows in: %.3f\n", solve(u, v, (int)n, 0.1F));
  free(u);
}
