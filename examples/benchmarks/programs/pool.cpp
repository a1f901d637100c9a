// Max pooling with a window whose size is a variable, and the place of each maximum.
#include "program.h"

void pool(const float *in, float *out, int *from, int w, int ow, int oh, int size) {
#pragma systole
  for (int y = 0; y < oh; ++y)
    for (int x = 0; x < ow; ++x) {
      float best = -1e30f;
      int where = -1;
      for (int j = 0; j < size; ++j)
        for (int i = 0; i < size; ++i) {
          const int at = (y * size + j) * w + x * size + i;
          if (in[at] > best)
            best = in[at], where = at;
        }
      out[y * ow + x] = best, from[y * ow + x] = where;
    }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  float *in = field<float>(n), *out = field<float>(n / 4);
  int *from = field<int>(n / 4);
  measure("pool", n, [&] { pool(in, out, from, w, w / 2, h / 2, 2); });
}
