// Filters as banded products. An infinite pixel must spoil only the cells whose window holds it.
// mapping: tensor
#include "small_numbers.h"

#include <algorithm>
#include <cmath>

void clamped(const _Float16 *in, const _Float16 *weights, float *out, int w, int h) {
#pragma systole tensor
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = 0; j < 4; ++j)
        for (int i = 0; i < 19; ++i)
          sum += static_cast<float>(weights[j * 19 + i]) *
                 static_cast<float>(in[std::clamp(y + j - 2, 0, h - 1) * w + std::clamp(x + i - 9, 0, w - 1)]);
      out[y * w + x] = sum;
    }
}

// A true convolution, column by column, with literal weights that fit in a byte.
void flipped(const uint8_t *in, int *out, int w, int h) {
  static const int kWeights[3][3] = {{1, -2, 3}, {-128, 5, 127}, {7, 8, -9}};
#pragma systole tensor
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      int sum = 0;
      for (int i = -1; i <= 1; ++i)
        for (int j = -1; j <= 1; ++j)
          if (y - j >= 0 && y - j < h && x - i >= 0 && x - i < w)
            sum += kWeights[j + 1][i + 1] * in[(y - j) * w + x - i];
      out[y * w + x] = sum / 16;
    }
}

int main() {
  const int sizes[][2] = {{1, 1}, {40, 70}, {131, 9}};
  for (const auto [w, h] : sizes) {
    auto halves = smallNumbers<_Float16>(w * h);
    const auto weights = smallNumbers<_Float16>(4 * 19);
    halves[w * h / 2] = w > 100 ? static_cast<_Float16>(INFINITY) : halves[0];
    std::vector<float> sums(halves.size());
    clamped(halves.data(), weights.data(), sums.data(), w, h);
    report("clamped", sums);

    std::vector<int> out(halves.size());
    flipped(smallNumbers<uint8_t>(w * h).data(), out.data(), w, h);
    report("flipped", out);
  }
}
