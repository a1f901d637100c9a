// Products in the source's order of summation, each in one launch with the nests before and after it.
// mapping: contraction
// max-launches: 18
#include "testing.h"

void scaled_in_place(int m, int n, int depth, double alpha, double c[m][n], double a[m][depth], double b[depth][n]) {
#pragma systole
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= 0.7;
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += alpha * a[i][k] * b[k][j];
  }
}

// Both operands lie the other way, the sum runs backwards, and a nest of its own narrows it.
void batched(int m, int n, int depth, const float *a, const float *b, const float *bias, float *sums, short *out) {
#pragma systole
  {
    for (int p = 0; p < 2; p++)
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
          float sum = 0;
          for (int k = depth - 1; k >= 0; k--)
            sum -= a[(p * depth + k) * m + i] * b[(p * n + j) * depth + k];
          sums[(p * m + i) * n + j] = sum;
        }
    for (int q = 0; q < 2; q++)
      for (int y = 0; y < m; y++)
        for (int x = 0; x < n; x++)
          out[(q * m + y) * n + x] = (short)(100 * sums[(q * m + y) * n + x] + bias[x]);
  }
}

// Only a triangle is stored, and the step is more than a product.
void distances(int m, int depth, const float *points, const int *scales, float *out) {
#pragma systole
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++) {
      float sum = 0;
      for (int k = 0; k < depth; k++) {
        const float difference = points[i * depth + k] - points[(j + 1) * depth + k] * (float)scales[k];
        sum += difference * difference;
      }
      out[i * m + j] = sum;
    }
}

int main(void) {
  // The last fills large tiles in the emulator.
  const int shapes[][3] = {{1, 1, 1}, {3, 5, 0}, {65, 7, 33}, {8, 70, 16}, {20, 36, 100}, {124, 252, 52}};
  for (size_t s = 0; s < COUNT(shapes); s++) {
    const int m = shapes[s][0], n = shapes[s][1], depth = shapes[s][2];
    double *c = random_doubles(m * n), *a = random_doubles(m * depth), *b = random_doubles(depth * n);
    scaled_in_place(m, n, depth, 1.3, (double (*)[n])c, (double (*)[depth])a, (double (*)[n])b);
    free(a), free(b), REPORT(c, m * n);

    float *left = random_floats(2 * m * depth), *right = random_floats(2 * n * depth), *bias = random_floats(n);
    float *sums = random_floats(2 * m * n);
    short *narrowed = (short *)random_bytes(4 * m * n);
    batched(m, n, depth, left, right, bias, sums, narrowed);
    free(left), free(right), free(bias), REPORT(sums, 2 * m * n), REPORT(narrowed, 2 * m * n);

    float *points = random_floats((m + 1) * depth), *apart = random_floats(m * m);
    int *scales = random_ints(depth, 3);
    distances(m, depth, points, scales, apart);
    free(points), free(scales), REPORT(apart, m * m);
  }
}
