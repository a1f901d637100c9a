// Several outputs of different types, and coefficients that vary by cell, by row and by column.
// mapping: systolic
#include "testing.h"

void gradients(const uint8_t *in, int16_t *gx, int16_t *gy, float *energy, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const int at = y * w + x;
      gx[at] = in[at + 1] - in[at - 1];
      gy[at] = in[at + w] - in[at - w];
      energy[(y - 1) * (w - 2) + x - 1] = (gx[at] * gx[at] + gy[at] * gy[at]) / 255.0f;
    }
}

void variable_diffusion(const double *u, double *out, int w, int h, const double *k) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const int c = y * w + x;
      out[c] = (k[c + 1] + k[c]) * (u[c + 1] - u[c]) - (k[c] + k[c - 1]) * (u[c] - u[c - 1]) +
               (k[c + w] + k[c]) * (u[c + w] - u[c]) - (k[c] + k[c - w]) * (u[c] - u[c - w]);
    }
}

void stretched_grid(const float *u, float *out, int w, int h, const float *dx, const float *dy) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w - 1; x++)
      out[y * w + x] =
          (u[y * w + x + 1] - u[y * w + x]) / (1 + dx[x] + dx[x + 1]) + (u[y * w + x] - u[(y - 1) * w + x]) * dy[y - 1];
}

int main(void) {
  FOR_SIZES(w, h) {
    const int n = w * h;
    uint8_t *grey = random_bytes(n);
    int16_t *gx = (int16_t *)random_bytes(2 * n), *gy = (int16_t *)random_bytes(2 * n);
    float *energy = random_floats(n);
    gradients(grey, gx, gy, energy, w, h);
    free(grey), REPORT(gx, n), REPORT(gy, n), REPORT(energy, n);

    double *u = random_doubles(n), *diffused = random_doubles(n), *k = random_doubles(n);
    variable_diffusion(u, diffused, w, h, k);
    free(u), free(k), REPORT(diffused, n);

    float *v = random_floats(n), *slope = random_floats(n), *dx = random_floats(w), *dy = random_floats(h);
    stretched_grid(v, slope, w, h, dx, dy);
    free(v), free(dx), free(dy), REPORT(slope, n);
  }
}
