// Arguments that overlap, and rows that overlap each other, give what the loop gives.
// mapping: systolic
// max-fallbacks: 5
#include "testing.h"

void smooth(const float *in, float *out, int w, int h, int pitch) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      out[y * pitch + x] = y + 0.25f * (in[(y - 1) * pitch + x] + in[y * pitch + x - 1] + in[y * pitch + x + 1] +
                                        in[(y + 1) * pitch + x]);
}

int main() {
  const int w = 70, h = 20, n = w * h;
  const int shifts[] = {0, 1, w, n - 5 * w, n};
  for (int shift : shifts) {
    float *both = random_floats(2 * n);
    smooth(both, both + shift, w, h, w);
    REPORT(both, 2 * n);
  }
  float *in = random_floats(n), *out = random_floats(n);
  smooth(in, out, w, h, w / 2);
  REPORT(in, n), REPORT(out, n);
}
