// A 17 x 17 filter on an image of halves, with a clamped border.
#include <algorithm>

void half_filter(const _Float16 *in, const _Float16 *weights, _Float16 *out, int h, int w) {
#pragma systole tensor
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = 0; j < 17; ++j)
        for (int i = 0; i < 17; ++i)
          sum += static_cast<float>(weights[j * 17 + i]) *
                 static_cast<float>(in[std::clamp(y + j - 8, 0, h - 1) * w + std::clamp(x + i - 8, 0, w - 1)]);
      out[y * w + x] = static_cast<_Float16>(sum);
    }
}
