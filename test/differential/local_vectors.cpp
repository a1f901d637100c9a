// A vector that a region declares is never copied: each call moves only its input and its output.
// max-copies: 30
#include "testing.h"

#include <vector>

static void edges(const float *in, float *out, int w, int h, float border) {
#pragma systole
  {
    std::vector<float> across(w * h), down(size_t(w) * h, border);
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        across[y * w + x] = in[y * w + x] - in[y * w + x - 1];
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w; ++x)
        down.at(y * w + x) = across[(y - 1) * w + x];
    for (size_t i = 0; i < down.size(); ++i)
      out[i] = down[i] + across[i];
  }
}

int main() { REPORT_FILTER(edges, random_floats, 3.0f) }
