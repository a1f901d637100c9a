// One array as input and output is harmless where each cell reads only itself from it.
#include "testing.h"

void blend(const float *a, const float *b, float *out, int w, int h, float share) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = share * a[y * w + x] + (1 - share) * b[y * w + x];
}

void add_laplacian(const double *base, const double *u, double *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const int at = y * w + x;
      out[at] = base[at] + 0.1 * (u[at - w] + u[at - 1] - 4 * u[at] + u[at + 1] + u[at + w]);
    }
}

void invert(uint8_t *image, int n) {
#pragma systole
  for (int i = 0; i < n; i++)
    image[i] ^= 0xff;
}

int main(void) {
  FOR_SIZES(w, h) {
    float *a = random_floats(w * h), *b = random_floats(w * h);
    blend(a, b, a, w, h, 0.3f);
    blend(a, b, b, w, h, 0.6f);
    blend(a, a, a, w, h, 0.1f);
    REPORT(a, w * h), REPORT(b, w * h);

    double *base = random_doubles(w * h), *u = random_doubles(w * h), *out = random_doubles(w * h);
    add_laplacian(base, u, base, w, h);
    add_laplacian(u, u, out, w, h);
    free(u), REPORT(base, w * h), REPORT(out, w * h);

    uint8_t *image = random_bytes(w * h);
    invert(image, w * h);
    REPORT(image, w * h);
  }
}
