// C with variable-length arrays, macros and counters declared above. The border must survive.
// mapping: systolic
#include "testing.h"

#define REAL double
#define CROSS(a, k) (a[i - k][j] + a[i][j - k] + a[i][k + j] + a[k + i][j])

void laplacian(int rows, int cols, REAL u[restrict rows][cols], REAL v[restrict rows][cols]) {
  int i, j;
#pragma systole
  for (i = 2; i <= rows - 3; i++)
    for (j = 2; j < cols - 2; j += 1)
      v[i][j] = -5.0 * u[i][j] + 4.0 / 3 * CROSS(u, 1) - CROSS(u, 2) / 12;
}

int main(void) {
  FOR_SIZES(w, h) {
    double *u = random_doubles(w * h), *v = random_doubles(w * h);
    laplacian(h, w, (double (*)[w])u, (double (*)[w])v);
    REPORT(u, w * h), REPORT(v, w * h);
  }
}
