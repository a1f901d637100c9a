// The innermost loop has the largest stride, and one loop counts down. Also very thin grids.
// mapping: systolic
#include "testing.h"

#define CELL(i, j, k) ((i) + nx * ((j) + ny * (k)))

void sweep(const float *a, float *b, int nx, int ny, int nz) {
#pragma systole
  for (int i = nx - 2; i >= 1; i--)
    for (int j = 1; j < ny - 1; j++)
      for (int k = 1; k < nz - 1; k++)
        b[CELL(i, j, k)] =
            (a[CELL(i, j, k + 1)] + a[CELL(i, j - 1, k)] + a[CELL(i + 1, j, k)]) * 0.3f - a[CELL(i, j, k)];
}

int main(void) {
  const int shapes[][3] = {{3, 3, 3}, {150, 20, 9}, {4, 3, 70000}, {3, 70000, 3}, {70000, 3, 3}};
  for (size_t s = 0; s < COUNT(shapes); s++) {
    int n = shapes[s][0] * shapes[s][1] * shapes[s][2];
    float *a = random_floats(n), *b = random_floats(n);
    sweep(a, b, shapes[s][0], shapes[s][1], shapes[s][2]);
    free(a), REPORT(b, n);
  }
}
