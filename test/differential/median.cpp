// A non-linear filter: a local array, filled through a running index and sorted through references.
// mapping: systolic
#include "testing.h"

inline void order(int &a, int &b) {
  if (a > b) {
    int t = a;
    a = b;
    b = t;
  }
}

void median(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      int window[9], k = 0;
      for (int v = y - 1; v <= y + 1; ++v)
        for (int u = x - 1; u <= x + 1; ++u)
          window[k++] = in[v * w + u];
      for (int i = 0; i < 5; ++i)
        for (int j = i + 1; j < 9; ++j)
          order(window[i], window[j]);
      out[y * w + x] = window[4];
    }
}

int main() {
  FOR_SIZES(w, h) {
    uint8_t *in = random_bytes(w * h), *out = random_bytes(w * h);
    median(in, out, w, h);
    free(in), REPORT(out, w * h);
  }
}
