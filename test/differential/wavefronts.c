// No loop is parallel as written.
// mapping: wavefront
// mapping: parallel
#include "testing.h"

#include <math.h>

static void over_relax(int h, int w, double u[h][w], int sweeps) {
  double change = 0;
#pragma systole
  for (int s = 0; s < sweeps; s++) {
    change = 0;
    for (int i = 1; i < h - 1; i++)
      for (int j = 1; j < w - 1; j++) {
        const double step = 0.3 * (u[i - 1][j] + u[i][j - 1] + u[i][j + 1] + u[i + 1][j] - 4 * u[i][j]) +
                            0.01 * (u[i - 1][j + 1] - u[i + 1][j - 1]);
        u[i][j] += step;
        change = fmax(change, fabs(step));
      }
  }
  printf("%a\n", change);
}

/// Backwards, two rows deep, and only where a mask says.
static void masked(const float *mask, float *u, int w, int h) {
#pragma systole steps(2)
  for (int sweep = 0; sweep < 3; sweep++)
    for (int y = h - 3; y >= 0; y--)
      for (int x = w - 2; x >= 2; x--)
        if (mask[y * w + x] > 0.3F)
          u[y * w + x] =
              0.4F * u[(y + 2) * w + x - 2] + 0.3F * u[y * w + x + 1] + (y > 0 ? 0.2F * u[(y - 1) * w + x] : 0);
}

static void common_subsequence(const uint8_t *a, const uint8_t *b, int m, int n, short length[m + 1][n + 1]) {
#pragma systole
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++)
      if (a[i - 1] % 4 == b[j - 1] % 4)
        length[i][j] = (short)(length[i - 1][j - 1] + 1);
      else
        length[i][j] = (short)(length[i - 1][j] > length[i][j - 1] ? length[i - 1][j] : length[i][j - 1]);
}

static void volume(float *u, int n, int planes) {
#pragma systole
  for (int z = 1; z < planes; z++)
    for (int y = 0; y < n - 1; y++)
      for (int x = 1; x < n; x++)
        u[(z * n + y) * n + x] =
            0.3F * (u[((z - 1) * n + y) * n + x] + u[(z * n + y + 1) * n + x] + u[(z * n + y) * n + x - 1]);
}

int main(void) {
  REPORT_FILTER(masked, random_floats);
  FOR_SIZES(w, h) {
    const int rows = h * 2;
    double *u = random_doubles(w * rows);
    uint8_t *a = random_bytes(rows), *b = random_bytes(w);
    short *length = (short *)random_bytes(2 * (rows + 1) * (w + 1));
    over_relax(rows, w, (double (*)[w])u, 2), common_subsequence(a, b, rows, w, (short (*)[w + 1]) length);
    REPORT(u, w * rows), REPORT(length, (rows + 1) * (w + 1)), free(a), free(b);
  }
  float *u = random_floats(3 * 70 * 70);
  volume(u, 70, 3);
  REPORT(u, 3 * 70 * 70);
}
