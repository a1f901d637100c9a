// Fused kernels that the random programs found fault with.
// mapping: systolic
// option: --cells=1
// option: --steps=2
#include "testing.h"

#include <stdbool.h>

// The second nest reads columns that the first leaves alone, further from its cells than any tap reaches.
void wider_second_stage(const float *in, float *out, int w, int h, float *between) {
#pragma systole scratch(between)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 3; x < w - 3; ++x)
        between[y * w + x] = 2 * in[y * w + x];
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        out[y * w + x] = between[y * w + x] + between[(y + 1) * w + x];
  }
}

// The kernel has loops of its own over a counter named i.
static int clamp(int i, int n) { return i < 0 ? 0 : i >= n ? n - 1 : i; }

void helper_with_i(const float *in, float *out, int w, int h, float *between) {
#pragma systole
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        between[y * w + x] = in[y * w + clamp(x - 1, w)];
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w - 1; ++x)
        out[y * w + x] = between[y * w + x - 1] + between[y * w + x + 1];
  }
}

void parity(bool *even, bool *odd, int w, int h, int steps) {
  bool *cells[2] = {even, odd};
#pragma systole
  for (int t = 0; t < steps; ++t)
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        cells[~t & 1][y * w + x] = cells[t & 1][(y - 1) * w + x] != cells[t & 1][y * w + x + 1];
}

// The data decides how often the macro looks up its buffer.
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void dilate(float *even, float *odd, int n, int steps) {
  float *cells[2] = {even, odd};
#pragma systole
  for (int t = 0; t < steps; ++t)
    for (int x = 1; x < n - 1; ++x) {
      float most = 0;
      for (int dx = -1; dx <= 1; ++dx)
        most = MAX(most, cells[t % 2][x + dx]);
      cells[1 - t % 2][x] = most;
    }
}

int main(void) {
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *between = random_floats(w * h), *out = random_floats(w * h);
    helper_with_i(in, out, w, h, between);
    print_digest("helper_with_i", out, w * h * sizeof *out);
    wider_second_stage(in, out, w, h, between);
    dilate(in, out, w * h, 3);
    REPORT(out, w * h), REPORT(in, w * h), free(between);

    bool *even = malloc(w * h), *odd = malloc(w * h);
    for (int i = 0; i < w * h; ++i)
      even[i] = next_random() >> 9 & 1, odd[i] = next_random() >> 9 & 1;
    parity(even, odd, w, h, 5);
    REPORT(even, w * h), REPORT(odd, w * h);
  }
}
