// Dense layers in the source's order. A skipped tap must not meet an infinite weight, or change the sign of a zero.
// mapping: contraction
#include "small_numbers.h"

#include <algorithm>
#include <cmath>

// The sum is in memory, with the cells' loops inside that over channels.
void planar(const float *in, const float *weights, float *out, int batch, int channels, int filters, int h, int w) {
#pragma systole
  for (int n = 0; n < batch; ++n)
    for (int f = 0; f < filters; ++f)
      for (int c = 0; c < channels; ++c)
        for (int y = 0; y < h; ++y)
          for (int x = 0; x < w; ++x)
            for (int r = 0; r < 3; ++r)
              for (int s = 0; s < 3; ++s)
                if (y + r >= 1 && y + r <= h && x + s >= 1 && x + s <= w)
                  out[((n * filters + f) * h + y) * w + x] += in[((n * channels + c) * h + y + r - 1) * w + x + s - 1] *
                                                              weights[((f * channels + c) * 3 + r) * 3 + s];
}

// One dimension, with a stride, and a tap loop that is clipped at both ends.
void strided(const float *in, const float *weights, const float *bias, float *out, int length, int channels,
             int filters) {
#pragma systole
  for (int t = 0; t < (length + 1) / 2; ++t)
    for (int f = 0; f < filters; ++f) {
      float sum = bias[f];
      for (int s = std::max(0, 2 - 2 * t); s < std::min(5, length + 2 - 2 * t); ++s)
        for (int c = 0; c < channels; ++c)
          sum += in[(2 * t + s - 2) * channels + c] * weights[(s * channels + c) * filters + f];
      out[t * filters + f] = std::min(sum, 6.0F);
    }
}

std::vector<float> fractions(size_t count) {
  std::vector<float> values = smallNumbers<float>(count);
  for (float &value : values)
    value /= 7;
  return values;
}

int main() {
  const int shapes[][5] = {{1, 1, 1, 1, 1}, {2, 3, 9, 5, 7}, {1, 8, 68, 9, 8}};
  for (const auto [batch, channels, filters, h, w] : shapes)
    for (const bool isExtreme : {false, true}) {
      auto in = fractions(batch * channels * h * w), weights = fractions(filters * channels * 9);
      auto out = fractions(batch * filters * h * w), bias = fractions(filters);
      if (isExtreme) {
        std::ranges::fill(in, -0.0F), std::ranges::fill(out, -0.0F), std::ranges::fill(bias, -0.0F);
        std::ranges::fill(weights, 1.0F);
        in[0] = 1, weights[0] = INFINITY;
      }
      planar(in.data(), weights.data(), out.data(), batch, channels, filters, h, w);
      report("planar", out);
      strided(in.data(), weights.data(), bias.data(), out.data(), h * w, channels, filters);
      report("strided", out);
    }
}
