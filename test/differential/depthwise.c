// Images with weights of their own, several to a warp.
// mapping: systolic
#include "testing.h"

#include <math.h>

void padded(const float *in, const float *weights, const float *bias, float *out, int batch, int channels, int h,
            int w) {
#pragma systole mapping(systolic)
  for (int n = 0; n < batch; ++n)
    for (int c = 0; c < channels; ++c)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
          const float *image = in + (n * channels + c) * h * w;
          float sum = bias[c];
          for (int r = -2; r <= 2; ++r)
            for (int s = -3; s <= 3; ++s)
              if ((unsigned)(y + r) < (unsigned)h && (unsigned)(x + s) < (unsigned)w)
                sum += image[(y + r) * w + x + s] * weights[c * 35 + (r + 2) * 7 + s + 3];
          out[((n * channels + c) * h + y) * w + x] = sum < 9 ? sum : 9;
        }
}

// Along one axis, on bytes, and stored only where the sum is large.
void causal(const uint8_t *in, const int8_t *weights, int *out, int batch, int channels, int length) {
#pragma systole
  for (int n = 0; n < batch; ++n)
    for (int c = 0; c < channels; ++c)
      for (int t = 3; t < length; ++t) {
        int sum = 0;
        for (int s = 0; s < 4; ++s)
          sum += weights[4 * c + s] * in[(n * channels + c) * length + t - s];
        if (sum > 0)
          out[(n * channels + c) * length + t] = sum;
      }
}

int main(void) {
  const int sizes[][2] = {{1, 1}, {7, 7}, {14, 3}, {56, 23}, {261, 5}};
  for (size_t s = 0; s < COUNT(sizes); ++s) {
    const int w = sizes[s][0], h = sizes[s][1], count = 2 * 5 * w * h;
    float *in = random_floats(count), *weights = random_floats(5 * 35), *bias = random_floats(5),
          *out = random_floats(count);
    weights[35] = INFINITY; // Cells at the top and on the left skip it.
    padded(in, weights, bias, out, 2, 5, h, w);
    free(in), free(weights), free(bias), REPORT(out, count);

    uint8_t *bytes = random_bytes(count), *taps = random_bytes(4 * 5);
    int *sums = random_ints(count, 100);
    causal(bytes, (int8_t *)taps, sums, 2 * h, 5, w);
    free(bytes), free(taps), REPORT(sums, count);
  }
}
