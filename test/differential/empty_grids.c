// A loop that runs no iteration touches nothing, so its pointers may be null. Only the last two calls have work.
// max-launches: 4
#include "testing.h"

typedef struct {
  float gain;
} Settings;

void sharpen(const float *in, float *out, int w, int h, const Settings *settings) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      out[y * w + x] = settings->gain * in[y * w + x] - in[(y - 1) * w + x] - in[y * w + x + 1];
}

void difference(const double *in, double *out, size_t n) {
#pragma systole
  for (size_t i = 1; i < n; i++)
    out[i] = in[i] - in[i - 1];
}

int main(void) {
  const int empty[][2] = {{0, 0}, {0, 50}, {50, 0}, {2, 50}, {50, 2}, {-4, 50}, {50, -4}, {-4, -4}};
  for (size_t i = 0; i < COUNT(empty); i++)
    sharpen(NULL, NULL, empty[i][0], empty[i][1], NULL);
  difference(NULL, NULL, 0);
  difference(NULL, NULL, 1);

  float *in = random_floats(9), *out = random_floats(9);
  double *signal = random_doubles(2), *steps = random_doubles(2);
  sharpen(in, out, 3, 3, &(Settings){3});
  difference(signal, steps, 2);
  free(in), free(signal), REPORT(out, 9), REPORT(steps, 2);
}
