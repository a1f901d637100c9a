// With sizes that are constants, nothing in an address says which of its factors is a row. These still merge.
// option: --steps=2
// option: --mapping=systolic
#include "testing.h"

enum { N = 96 };

static void red_black_on_a_torus(float s[N][N], int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int i = 0; i < N; ++i)
        for (int j = (i + colour) % 2; j < N; j += 2)
          s[i][j] = 0.24f * (s[(i + N - 1) % N][j] + s[(i + 1) % N][j] + s[i][(j + N - 1) % N] + s[i][(j + 1) % N]);
}

static void quarter(float u[N][N], int top, int left) {
  for (int i = top; i < N - 1; i += 2)
    for (int j = left; j < N - 1; j += 2)
      u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

static void by_quarters(float u[N][N], int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    quarter(u, 1, 1), quarter(u, 2, 2), quarter(u, 1, 2), quarter(u, 2, 1);
}

static void down_the_columns(float u[N][N], int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int j = 1; j < N - 1; ++j)
        for (int i = 1 + (j + colour) % 2; i < N - 1; i += 2)
          u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

static void level_last(float a[N][N][2], int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < N - 1; ++j)
        a[i][j][(t + 1) % 2] = 0.3f * (a[i - 1][j][t % 2] + a[i + 1][j][t % 2] + a[i][j - 1][t % 2]);
}

static void three_levels_last(float u[][3], int n, int steps) {
#pragma systole // fused
  for (int t = 1; t < steps; ++t)
    for (int i = 1; i < n - 1; ++i)
      u[i][(t + 1) % 3] = u[i - 1][t % 3] + u[i + 1][t % 3] - u[i][(t - 1) % 3];
}

int main(void) {
  for (int steps = 1; steps < 20; steps += 17) {
    float *u = random_floats(N * N), *levels = random_floats(N * N * 2);
    red_black_on_a_torus((float (*)[N])u, steps);
    by_quarters((float (*)[N])u, steps);
    down_the_columns((float (*)[N])u, steps);
    level_last((float (*)[N][2])levels, steps);
    three_levels_last((float (*)[3])levels, 1000, steps);
    REPORT(u, N * N), REPORT(levels, N * N * 2);
  }
}
