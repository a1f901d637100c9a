// Each pipeline is one kernel. An intermediate that is scratch is not copied; any other ends as the loops leave it.
// mapping: systolic
// max-launches: 40
// max-copies: 130
#include <algorithm>
#include <vector>

#include "testing.h"

void unsharp(const float *in, float *across, float *out, int w, int h) {
  const float taps[5] = {0.1f, 0.2f, 0.4f, 0.2f, 0.1f};
  std::vector<float> blurred(w * h);
#pragma systole scratch(across)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int i = 0; i < 5; ++i)
          sum += taps[i] * in[y * w + std::clamp(x + i - 2, 0, w - 1)];
        across[y * w + x] = sum;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int j = 0; j < 5; ++j)
          sum += taps[j] * across[std::clamp(y + j - 2, 0, h - 1) * w + x];
        blurred[y * w + x] = sum;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        out[y * w + x] = 2 * in[y * w + x] - blurred[y * w + x];
  }
  std::fill_n(across, w * h, 0);
}

// The second nest reads cells of `flux` that the first does not write.
void keptIntermediate(const float *in, float *flux, float *out, int w, int h) {
#pragma systole
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2; x < w; ++x)
        flux[y * w + x] = in[(y - 1) * w + x] - in[(y + 1) * w + x - 2];
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        out[y * w + x] += flux[y * w + x + 1] * flux[(y + 1) * w + x];
  }
}

void scratchWithBorder(const float *in, float *, float *out, int w, int h) {
  std::vector<float> slope(w * h, 7.0f);
#pragma systole
  {
    for (int y = 1; y < h; ++y)
      for (int x = 1; x < w; ++x)
        slope[y * w + x] = in[y * w + x] - in[(y - 1) * w + x - 1];
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        if (slope[y * w + x] > 0)
          out[y * w + x] = slope[y * w + x] + x;
  }
}

int main() {
  for (const auto pipeline : {unsharp, keptIntermediate, scratchWithBorder})
    FOR_SIZES(w, h) {
      float *in = random_floats(w * h), *middle = random_floats(w * h), *out = random_floats(w * h);
      pipeline(in, middle, out, w, h);
      REPORT(middle, w * h), REPORT(out, w * h), free(in);
    }
}
