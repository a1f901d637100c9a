// Volumes: a star of radius 2 on variable-length arrays, a 27-point box, a clamped 125-point box, and a torus.
// mapping: systolic
#include "testing.h"

void star(int nx, int ny, int nz, double u[nz][ny][nx], double v[nz][ny][nx]) {
#pragma systole
  for (int k = 2; k < nz - 2; k++)
    for (int j = 2; j < ny - 2; j++)
      for (int i = 2; i < nx - 2; i++) {
        double sum = -7.5 * u[k][j][i];
        for (int r = 1; r <= 2; r++)
          sum +=
              (u[k][j][i - r] + u[k][j][i + r] + u[k][j - r][i] + u[k][j + r][i] + u[k - r][j][i] + u[k + r][j][i]) / r;
        v[k][j][i] = sum;
      }
}

void box27(const float *in, float *out, int nx, int ny, int nz, const float *weights) {
#pragma systole
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) {
        float sum = 0;
        for (int k = -1; k <= 1; k++)
          for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
              sum += weights[9 * k + 3 * j + i + 13] * in[((z + k) * ny + y + j) * nx + x + i];
        out[(z * ny + y) * nx + x] = sum;
      }
}

static int clamp(int i, int n) { return i < 0 ? 0 : i >= n ? n - 1 : i; }

void clamped_box125(const float *in, float *out, int nx, int ny, int nz, const float *weights) {
#pragma systole
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++) {
        float sum = 0;
        for (int k = 0; k < 5; k++)
          for (int j = 0; j < 5; j++)
            for (int i = 0; i < 5; i++)
              sum += weights[(k * 5 + j) * 5 + i] *
                     in[(clamp(z + k - 2, nz) * ny + clamp(y + j - 2, ny)) * nx + clamp(x + i - 2, nx)];
        out[(z * ny + y) * nx + x] = sum;
      }
}

void torus(const float *in, float *out, int nx, int ny, int nz) {
#pragma systole
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++)
        out[z * nx * ny + y * nx + x] = in[(z + 1) % nz * nx * ny + y * nx + x] +
                                        in[z * nx * ny + (y + ny - 1) % ny * nx + x] -
                                        in[z * nx * ny + y * nx + (x + 1) % nx];
}

int main(void) {
  const int shapes[][3] = {{1, 1, 1}, {3, 3, 3}, {5, 6, 7}, {33, 9, 40}, {130, 37, 6}, {264, 18, 9}};
  float *weights = random_floats(125);
  for (size_t s = 0; s < COUNT(shapes); s++) {
    const int nx = shapes[s][0], ny = shapes[s][1], nz = shapes[s][2], n = nx * ny * nz;
    double *u = random_doubles(n), *v = random_doubles(n);
    float *in = random_floats(n), *small = random_floats(n), *large = random_floats(n), *wrapped = random_floats(n);
    star(nx, ny, nz, (double (*)[ny][nx])u, (double (*)[ny][nx])v);
    box27(in, small, nx, ny, nz, weights);
    clamped_box125(in, large, nx, ny, nz, weights);
    torus(in, wrapped, nx, ny, nz);
    free(u), free(in), REPORT(v, n), REPORT(small, n), REPORT(large, n), REPORT(wrapped, n);
  }
  free(weights);
}
