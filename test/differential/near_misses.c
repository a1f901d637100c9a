// Loops that resemble a pattern which the compiler rewrites, and differ from it in one detail.
// max-fallbacks: 1
#include "testing.h"

#define SWAP(a, b)                                                                                                     \
  do {                                                                                                                 \
    float *old = a;                                                                                                    \
    a = b, b = old;                                                                                                    \
  } while (0)

// The steps are whole rows of 16, but the buffers turn in every one.
static void pulsed(float *u, float *v, int n) {
#pragma systole
  for (int t = 0; t < 48; ++t) {
    for (int i = 1; i < n - 1; ++i)
      v[i] = 0.5f * (u[i - 1] + u[i + 1]) + t % 16;
    SWAP(u, v);
  }
}

// The phase wraps around at 256, which is no multiple of 3.
static void byte_phase(float *planes, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t)
    for (int i = 0; i < n; ++i)
      planes[(uint8_t)(t + 251) % 3 * n + i] += t;
}

// A size comes from a buffer that an earlier step has written.
static void steered(int *u, int *v, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i)
      v[i] = (u[u[0] & 7] + i + t) & 63;
    int *old = u;
    u = v, v = old;
  }
}

static void wrapped_weights(const float *in, float *out, const float *weights, int n) {
#pragma systole
  for (int i = 0; i < n - 8; ++i) {
    float sum = 0;
    for (int k = 0; k < 8; ++k)
      sum += weights[(uint8_t)(k + 252)] * in[i + k];
    out[i] = sum;
  }
}

static void tiled(float *a, int tiles, int size) {
#pragma systole
  for (int k = 0; k < tiles; ++k)
    for (int i = k * size; i < k * size + size; ++i)
      a[i] += 1;
}

// In place, all rows but the first see what that one has stored.
static void first_row(const float *in, float *out, float *rows, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      const float value = in[x];
      rows[y * w + x] = value;
      if (y == 0)
        out[x] = 2 * value;
    }
}

// The inner loop would never end for the cells that skip it.
static void halvings(const int *in, int *counts, int *odd, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    int value = in[i], count = 0;
    if (value != 0)
      while (value % 2 == 0)
        value /= 2, ++count;
    counts[i] = count, odd[i] = value;
  }
}

static void halvings_of_a_size(int *out, int n, int size) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    int value = size, count = 0;
    if (i < size)
      while (value % 2 == 0)
        value /= 2, ++count;
    out[i] = count + value;
  }
}

// The product wraps around from the 9,223,373rd cell on.
static void hashed(uint8_t *out, int first, int n) {
#pragma systole
  for (int i = first; i < n; ++i)
    if ((int64_t)((uint64_t)i * 1000000000000u) >= 0)
      out[i - first] = 1;
}

int main(void) {
  enum { N = 100 };
  float *a = random_floats(3 * N), *b = random_floats(3 * N), *weights = random_floats(256);
  int *u = random_ints(N, 5), *v = random_ints(N, 5), *w = random_ints(N, 5);
  uint8_t *bytes = random_bytes(N);
  pulsed(a, b, N);
  byte_phase(a, N, 9);
  wrapped_weights(a, b, weights, N);
  tiled(a, 3, 5), tiled(a, -3, -5);
  first_row(a, a, b, 40, 5);
  halvings(u, v, w, N);
  halvings_of_a_size(w, N, 12), halvings_of_a_size(v, N, 0);
  steered(u, v, N, 5);
  hashed(bytes, 9223300, 9223400);
  REPORT(a, 3 * N), REPORT(b, 3 * N), REPORT(u, N), REPORT(v, N), REPORT(w, N), REPORT(bytes, N), free(weights);
}
