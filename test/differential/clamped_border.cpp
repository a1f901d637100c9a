// Run-time weights, two pitches, a misaligned base, and a last row that ends with its allocation.
// mapping: systolic
#include <algorithm>

#include "testing.h"

constexpr int R = 2;

void filter(const float *in, int inPitch, float *out, int outPitch, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int dy = -R; dy <= R; ++dy)
        for (int dx = -R; dx <= R; ++dx)
          sum += weights[(dy + R) * (2 * R + 1) + dx + R] *
                 in[std::clamp(y + dy, 0, h - 1) * inPitch + std::clamp(x + dx, 0, w - 1)];
      out[y * outPitch + x] = sum;
    }
}

int main() {
  FOR_SIZES(w, h) for (int offset : {0, 1, 3}) {
    int inPitch = w + offset, outPitch = w + 2 * offset;
    int inSize = offset + (h - 1) * inPitch + w, outSize = offset + (h - 1) * outPitch + w;
    float *in = random_floats(inSize), *out = random_floats(outSize), *weights = random_floats(25);
    filter(in + offset, inPitch, out + offset, outPitch, w, h, weights);
    REPORT(in, inSize), REPORT(out, outSize), free(weights);
  }
  filter(nullptr, 0, nullptr, 0, 0, 0, nullptr);
}
