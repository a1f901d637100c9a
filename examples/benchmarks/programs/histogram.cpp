// The histogram of 8-bit grey.
#include "program.h"

void histogram(const uint8_t *in, unsigned *bins, int n) {
#pragma systole
  {
    for (int level = 0; level < 256; ++level)
      bins[level] = 0;
    for (int i = 0; i < n; ++i)
      ++bins[in[i]];
  }
}

int main() {
  const int n = sized(8192 * 8192, 5000);
  const uint8_t *in = pixels(n);
  unsigned *bins = field<unsigned>(256);
  measure("histogram", n, [&] { histogram(in, bins, n); });
}
