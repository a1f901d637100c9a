// Updates in both arms of a test, and beside a loop over channels, take a few launches for all pixels.
// max-launches: 12
#include "testing.h"

void inBothArms(const uint8_t *in, int *bins, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (in[i] & 1)
      bins[in[i] >> 2] += 1;
    else
      bins[255 - in[i]] += 2;
}

void coloursAndGrey(const uint8_t *in, int *bins, int *grey, uint8_t *green, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    for (int c = 0; c < 3; ++c)
      ++bins[c * 256 + in[3 * i + c]];
    ++grey[in[3 * i]];
    green[i] = in[3 * i + 1];
  }
}

int main() {
  const int n = 5001;
  uint8_t *in = random_bytes(3 * n), *green = random_bytes(n);
  int *bins = random_ints(768, 9), *grey = random_ints(256, 9);
  inBothArms(in, grey, n);
  coloursAndGrey(in, bins, grey, green, n);
  free(in), REPORT(bins, 768), REPORT(grey, 256), REPORT(green, n);
}
