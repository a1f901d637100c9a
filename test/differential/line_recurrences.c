// Each line keeps the source's order of operations, along either axis and in either direction.
#include "testing.h"

static void smooth(const float *in, float *out, int w, int h) {
  float last = 0, before = 0;
#pragma systole
  {
    for (int y = 0; y < h; y++) {
      last = before = in[y * w];
      for (int x = 0; x < w; x++) {
        out[y * w + x] = 0.4F * in[y * w + x] + 0.3F * in[y * w + x / 2] + 0.5F * last - 0.1F * before;
        before = last, last = out[y * w + x];
      }
      for (int x = w - 4; x >= 0; x--)
        for (int k = 1; k <= 3; k++)
          out[y * w + x] += 0.1F * out[y * w + x + k];
    }
    for (int x = 0; x < w; x++)
      for (int y = 1; y < h; y++)
        if (in[y * w + x] > 0.2F)
          out[y * w + x] = in[(y - 1) * w + x] / (2 + out[(y - 1) * w + x]);
  }
  printf("%a\n", last);
}

/// The Thomas algorithm for each row, as in ADI.
static void tridiagonal(int h, int w, double u[h][w], double p[h][w], double q[h][w]) {
#pragma systole
  for (int i = 0; i < h; i++) {
    p[i][0] = 0, q[i][0] = u[i][0];
    for (int j = 1; j < w - 1; j++) {
      p[i][j] = 0.3 / (1.6 - 0.3 * p[i][j - 1]);
      q[i][j] = (u[i][j] + 0.3 * q[i][j - 1]) / (1.6 - 0.3 * p[i][j - 1]);
    }
    for (int j = w - 2; j >= 1; j--)
      u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
  }
}

static void normalise(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    float sum = 0;
    for (int x = 0; x < w; x++)
      sum += in[y * w + x];
    for (int x = 0; x < w; x++)
      out[y * w + x] = in[y * w + x] / sum;
  }
}

/// The loop overwrites the element that it divides by.
static void distribution(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    out[y * w] = in[y * w];
    for (int x = 1; x < w; x++)
      out[y * w + x] = out[y * w + x - 1] + in[y * w + x];
    const float total = out[y * w + w - 1];
    for (int x = 0; x < w; x++)
      out[y * w + x] /= total;
  }
}

/// Together they leave no loop free.
static void row_and_column_sums(const float *in, float *sums, int w, int h) {
  float *rows = sums + w;
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      sums[x] += in[y * w + x], rows[y] += in[y * w + x];
}

static void decay(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w / 2; x++)
      for (int c = 0; c < 2; c++)
        out[y * w + 2 * x + c] = (uint8_t)((in[y * w + 2 * x + c] + 3 * out[y * w + 2 * x - 2 + 1 - c]) / 4);
}

static void modular_products(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    unsigned narrow = 1;
    int64_t wide = -1;
    for (int x = 0; x < w; x++) {
      narrow = narrow * (in[y * w + x] + 1U) % 524287, wide = wide * (in[y * w + x] + 1) % 1000000007;
      out[y * w + x] = (uint8_t)(narrow + wide);
    }
  }
}

int main(void) {
  REPORT_FILTER(modular_products, random_bytes);
  REPORT_FILTER(smooth, random_floats);
  REPORT_FILTER(normalise, random_floats);
  REPORT_FILTER_FROM(2, row_and_column_sums, random_floats);
  REPORT_FILTER(distribution, random_floats);
  REPORT_FILTER(decay, random_bytes);
  FOR_SIZES(w, h) {
    double *u = random_doubles(w * h), *p = random_doubles(w * h), *q = random_doubles(w * h);
    tridiagonal(h, w, (double (*)[w])u, (double (*)[w])p, (double (*)[w])q);
    REPORT(u, w * h), REPORT(p, w * h), REPORT(q, w * h);
  }
}
