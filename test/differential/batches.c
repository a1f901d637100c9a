// Axes without offsets: a stack of images, weights that differ by channel, and four loops deep.
// mapping: systolic
#include "testing.h"

void stack(const float *in, float *out, int w, int h, int images, int image_stride) {
#pragma systole
  for (int n = 0; n < images; n++)
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        const float *centre = in + n * image_stride + y * w + x;
        out[(n * h + y) * w + x] = centre[-w] + centre[-1] + centre[1] + centre[w] + n;
      }
}

void depthwise(const float *in, float *out, int w, int h, int images, int channels, const float *weights,
               const float *bias) {
#pragma systole
  for (int n = 0; n < images; n++)
    for (int c = 0; c < channels; c++)
      for (int y = 0; y < h - 2; y++)
        for (int x = 0; x < w - 2; x++) {
          float sum = -bias[c];
          for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
              sum += weights[c * 9 + j * 3 + i] * in[((n * channels + c) * h + y + j) * w + x + i];
          out[((n * channels + c) * (h - 2) + y) * (w - 2) + x] = sum > 1 ? sum : 1;
        }
}

int main(void) {
  float *weights = random_floats(3 * 9), *bias = random_floats(3);
  FOR_SIZES(w, h) {
    const int n = 6 * w * h;
    float *in = random_floats(n), *stacked = random_floats(n), *layer = random_floats(n);
    stack(in, stacked, w, h, 3, 2 * w * h - 1);
    depthwise(in, layer, w, h, 2, 3, weights, bias);
    free(in), REPORT(stacked, n), REPORT(layer, n);
  }
  free(weights), free(bias);
}
