// A square window whose radius is a parameter: sizes up to 31 get systolic kernels, and the rest a general one.
// mapping: systolic
// mapping: parallel
#include <algorithm>

#include "testing.h"

void filter(const float *in, float *out, int w, int h, const float *weights, int radius) {
  const int size = 2 * radius + 1;
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = -radius; j <= radius; ++j)
        for (int i = -radius; i <= radius; ++i)
          sum += weights[(j + radius) * size + i + radius] *
                 in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)];
      out[y * w + x] = sum;
    }
}

int main() {
  const int w = 141, h = 23;
  for (int radius : {-1, 0, 1, 2, 3, 4, 5, 7, 9, 26}) {
    const int size = std::max(2 * radius + 1, 0);
    float *in = random_floats(w * h), *out = random_floats(w * h), *weights = random_floats(size * size);
    filter(in, out, w, h, weights, radius);
    printf("radius %d: ", radius), REPORT(out, w * h), free(in), free(weights);
  }
}
