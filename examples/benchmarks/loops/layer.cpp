// A padded 3 x 3 convolution layer in NHWC order, with bias and ReLU.
#include <algorithm>

void layer(const _Float16 *in, const _Float16 *weights, const _Float16 *bias, _Float16 *out, int batch, int h, int w,
           int channels, int filters) {
#pragma systole tensor
  for (int n = 0; n < batch; ++n)
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int f = 0; f < filters; ++f) {
          float sum = bias[f];
          for (int r = 0; r < 3; ++r)
            for (int s = 0; s < 3; ++s) {
              const int v = y + r - 1, u = x + s - 1;
              if (v >= 0 && v < h && u >= 0 && u < w)
                for (int c = 0; c < channels; ++c)
                  sum += static_cast<float>(in[((n * h + v) * w + u) * channels + c]) *
                         static_cast<float>(weights[((f * 3 + r) * 3 + s) * channels + c]);
            }
          out[((n * h + y) * w + x) * filters + f] = static_cast<_Float16>(std::max(sum, 0.0F));
        }
}
