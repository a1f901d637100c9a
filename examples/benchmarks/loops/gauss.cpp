// A 5 x 5 integer Gaussian on interleaved 8-bit RGB, with a clamped border.
#include <algorithm>
#include <cstdint>

constexpr int kBinomial[5] = {1, 4, 6, 4, 1};

void gauss(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      for (int c = 0; c < 3; ++c) {
        int sum = 0;
        for (int j = 0; j < 5; ++j)
          for (int i = 0; i < 5; ++i)
            sum += kBinomial[j] * kBinomial[i] *
                   in[(std::clamp(y + j - 2, 0, h - 1) * w + std::clamp(x + i - 2, 0, w - 1)) * 3 + c];
        out[(y * w + x) * 3 + c] = static_cast<uint8_t>((sum + 128) >> 8);
      }
}
