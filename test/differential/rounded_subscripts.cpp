// `x & ~1` is a place that is known in advance, and so needs no survey.
// max-launches: 30
#include "testing.h"

template <class Index, int Unit> static void rounded(const uint8_t *in, uint8_t *out, Index w, Index h) {
#pragma systole
  for (Index y = 0; y < h; y++)
    for (Index x = 0; x < w; x++)
      out[y * w + x] = in[y * w + x] + in[(y >> 1) * w + (x & ~Index(Unit - 1))];
}

int main() {
  REPORT_FILTER((rounded<int, 2>), random_bytes);
  REPORT_FILTER((rounded<unsigned, 4>), random_bytes);
  REPORT_FILTER((rounded<size_t, 8>), random_bytes);
}
