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

// Each row is a time level. Its wall is no loop of its own, which could run after all sweeps.
static void history(int levels, int n, double u[levels][n]) {
#pragma systole
  for (int t = 0; t < levels - 1; t++) {
    for (int i = 1; i < n - 1; i++)
      u[t + 1][i] = u[t][i - 1] - 0.5 * u[t][i + 1];
    u[t + 1][0] = 0;
  }
}

// Only on an image of one row would the taps keep to cells of their own.
static void taps_outermost(const float *in, int w, int h, float *out, int out_w, int out_h) {
#pragma systole
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++)
      for (int y = 0; y < out_h; y++)
        for (int x = 0; x < out_w; x++)
          if (y + j >= 0 && y + j < h && x + i >= 0 && x + i < w)
            out[y * out_w + x] = 0.5f * out[y * out_w + x] + in[(y + j) * w + x + i];
}

// A transposed convolution, whose rows have one odd column fewer than even ones.
static void spread_by_two(const float *in, int w, int h, float *out, int pitch) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
          out[(2 * y + j) * pitch + 2 * x + i] += in[y * w + x] * (float)(j * 3 + i + 1);
}

int main(void) {
  double *levels = random_doubles(10 * 300);
  history(10, 300, (double (*)[300])levels);
  REPORT(levels, 10 * 300);
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *same = random_floats(w * h), *fine = random_floats((2 * w + 1) * (2 * h + 1));
    taps_outermost(in, w, h, same, w, h);
    spread_by_two(in, w, h, fine, 2 * w + 1);
    REPORT(same, w * h), REPORT(fine, (2 * w + 1) * (2 * h + 1)), free(in);
  }
  float *e = random_floats(64), *m = random_floats(64);
  moving_source(e, m, 64, 70);
  REPORT(e, 64), REPORT(m, 64);
  int *u = (int *)random_floats(9 * 40), *v = (int *)random_floats(9 * 40);
  printf("%d\n", two_walls(9, 40, 40, u, v, 3));
  REPORT(u, 9 * 40), REPORT(v, 9 * 40);
}
