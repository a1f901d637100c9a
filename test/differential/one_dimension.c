// Signals: a short stencil, a long filter, a causal filter with a zero start, and a ring.
// mapping: systolic
#include "testing.h"

void second_difference(const double *in, double *out, long n) {
#pragma systole
  for (long i = 1; i < n - 1; i++)
    out[i] = in[i - 1] - 2 * in[i] + in[i + 1];
}

void fir31(const float *in, float *out, int n, const float *taps) {
#pragma systole
  for (int i = 0; i <= n - 31; i++) {
    float sum = 0;
    for (int k = 0; k < 31; k++)
      sum += taps[k] * in[i + k];
    out[i] = sum;
  }
}

void causal(const float *in, float *out, int n, const float *taps) {
#pragma systole
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 6; k++)
      if (i >= k)
        out[i] += taps[k] * in[i - k];
}

void rule30(const uint8_t *in, uint8_t *out, int n) {
#pragma systole
  for (int i = 0; i < n; i++)
    out[i] = in[(i + n - 1) % n] ^ (in[i] | in[(i + 1) % n]);
}

int main(void) {
  const int lengths[] = {1, 2, 3, 31, 32, 127, 128, 129, 1000, 20011};
  float *taps = random_floats(31);
  for (size_t i = 0; i < COUNT(lengths); i++) {
    const int n = lengths[i];
    double *u = random_doubles(n), *curvature = random_doubles(n);
    float *signal = random_floats(n), *filtered = random_floats(n), *echoed = random_floats(n);
    uint8_t *cells = random_bytes(n), *next = random_bytes(n);
    second_difference(u, curvature, n);
    fir31(signal, filtered, n, taps);
    causal(signal, echoed, n, taps);
    rule30(cells, next, n);
    free(u), free(signal), free(cells);
    REPORT(curvature, n), REPORT(filtered, n), REPORT(echoed, n), REPORT(next, n);
  }
  free(taps);
}
