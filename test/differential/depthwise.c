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

// Unsigned counters, a clamped border, doubles, and a sum that starts from what it overwrites.
void clamped(const double *in, const double *weights, double *out, unsigned channels, unsigned h, size_t w) {
#pragma systole cells(1)
  for (unsigned c = 0; c < channels; ++c)
    for (unsigned y = 0; y < h; ++y)
      for (size_t x = 0; x < w; ++x)
        for (unsigned r = 0; r < 3; ++r)
          for (size_t s = 0; s < 3; ++s) {
            const long v = (long)y + r - 1, u = (long)x + (long)s - 1;
            const size_t row = v < 0 ? 0 : v >= h ? h - 1 : v, column = u < 0 ? 0 : u >= (long)w ? w - 1 : u;
            out[((size_t)c * h + y) * w + x] += in[((size_t)c * h + row) * w + column] * weights[c * 9 + r * 3 + s];
          }
}

// Two results, of which one is interleaved, and a table that the data indexes. The weights are few enough to be an
// argument of the kernel.
void graded(const float *in, const float weights[5][3][3], const float *gains, const uint8_t *grades, float *out,
            float *pairs, int h, int w) {
#pragma systole
  for (int c = 0; c < 5; ++c)
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = (c * h + y) * w + x;
        float sum = 0;
        for (int r = 0; r < 3; ++r)
          for (int s = 0; s < 3; ++s)
            sum += in[i + (r - 1) * w + s - 1] * weights[c][r][s];
        out[i] = sum / gains[c];
        pairs[2 * i] = sum * gains[grades[i] % 5];
      }
}

// Only a triangle of each image.
void lower(const float *in, const float *weights, const float *shift, float *out, int channels, int n) {
#pragma systole
  for (int c = 0; c < channels; ++c)
    for (int y = 0; y < n - 2; ++y)
      for (int x = 0; x <= y; ++x) {
        float sum = shift[y - x];
        for (int r = 0; r < 3; ++r)
          for (int s = 0; s < 3; ++s)
            sum += in[(c * n + y + r) * n + x + s] * weights[9 * c + 3 * r + s];
        out[(c * n + y) * n + x] = sum;
      }
}

// No batch, but each step has weights of its own, which a tile holds.
void scheduled(float *a, float *b, const float *weights, int steps, int h, int w) {
#pragma systole mapping(systolic) steps(1)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        float sum = 0;
        for (int r = -1; r <= 1; ++r)
          for (int s = -1; s <= 1; ++s)
            sum += a[(y + r) * w + x + s] * weights[9 * t + 3 * r + s + 4];
        b[y * w + x] = sum;
      }
    float *held = a;
    a = b, b = held;
  }
}

static void trySpellings(int w, int h) {
  const int count = 5 * w * h;
  double *image = random_doubles(count), *taps = random_doubles(5 * 9), *sums = random_doubles(count);
  clamped(image, taps, sums, 5, h, w);
  free(image), free(taps), REPORT(sums, count);

  float *in = random_floats(count), *weights = random_floats(5 * 9), *gains = random_floats(5);
  float *out = random_floats(count), *pairs = random_floats(2 * count), *shift = random_floats(h);
  uint8_t *grades = random_bytes(count);
  graded(in, (const float (*)[3][3])weights, gains, grades, out, pairs, h, w);
  lower(in, weights, shift, pairs, 5, h < w ? h : w);
  scheduled(in, out, weights, 5, h, w);
  free(weights), free(gains), free(shift), free(grades);
  REPORT(in, count), REPORT(out, count), REPORT(pairs, 2 * count);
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
    trySpellings(w, h);
  }
}
