// Under a layout, two spellings of one element become the same, and so an array's only reads cancel.
#include "testing.h"

void difference(const unsigned *in, unsigned *out, int w, int h) {
#pragma systole layout(padded)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[x + y * w] = (in[x + y * w] - in[y * w + x]) * 3 + (unsigned)x;
}

static unsigned *random_words(size_t n) { return (unsigned *)random_ints(n, 1000); }

int main(void) { REPORT_FILTER(difference, random_words); }
