// The store is made only if the innermost loop runs. That must not pass for a way to keep the rows independent.
#include "testing.h"

void add_planes(const int *in, int *totals, int w, int h, int d) {
#pragma systole
  for (int z = 0; z < d; ++z)
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        totals[z] += in[(z * h + y) * w + x];
}

int main(void) {
  FOR_SIZES(w, h) {
    int *in = random_ints(w * h * 3, 100), *totals = random_ints(3, 100);
    add_planes(in, totals, w, h, 3);
    REPORT(totals, 3), free(in);
  }
}
