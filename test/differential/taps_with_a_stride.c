// Guarded stores in a tap loop that steps by two, where no simple test says which cells are stored.
#include "testing.h"

// Only the first rows have a tap, and so the first columns of the others are not copied to the device.
static void after_another_nest(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      if (x > 3)
        out[y * w + x] = 1;
      for (int i = -r; i <= r; i += 2)
        if (x - i >= 0 && x - i < w && i + y < 9)
          out[y * w + x] = out[y * w + x] * 0.5F + in[y * w + x - i];
    }
}

// The element is read in every trip, but stored only in some.
static void beside_a_total(const float *in, float *out, int w, int h, int r, float *totals) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float total = 0;
      for (int i = -r; i <= r; i += 2) {
        total += out[y * w + x];
        if (y < h && (unsigned)(x + i) < (unsigned)w)
          out[y * w + x] += in[y * w + x + i];
      }
      totals[y * w + x] = total;
    }
}

int main(void) {
  for (int r = 2; r < 40; r += 17) {
    // The box that is checked for overlaps may pass the ends of `in` by r elements.
    float *block = random_floats(150 * 20 + 2 * r), *out = random_floats(150 * 20), *totals = random_floats(150 * 20);
    after_another_nest(block + r, out, 150, 20, r);
    beside_a_total(block + r, out, 150, 20, r, totals);
    free(block), REPORT(out, 150 * 20), REPORT(totals, 150 * 20);
  }
}
