// The coarse grid has sizes of its own, which the region cannot know to be about half of the fine grid's.
#include "testing.h"

#include <algorithm>

struct Sizes {
  int w, h, coarseW, coarseH;
};

static void clamped(const float *in, float *out, const Sizes &s) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          sum += in[std::clamp(2 * y + j, 0, s.h - 1) * s.w + std::clamp((x << 1) + i, 0, s.w - 1)];
      out[y * s.coarseW + x] = sum;
    }
}

static void periodic(const float *in, float *out, const Sizes &s) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          sum += in[(2 * y + j + s.h) % s.h * s.w + (2 * x + i + s.w) % s.w];
      out[y * s.coarseW + x] = sum;
    }
}

static void clipped(const float *in, float *out, const Sizes &s) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float most = -1;
      for (int row = 2 * y; row < std::min(2 * y + 3, s.h); ++row)
        for (int column = 2 * x; column < std::min(2 * x + 3, s.w); ++column)
          most = std::max(most, in[row * s.w + column]);
      out[y * s.coarseW + x] = most;
    }
}

static void padded(const float *in, float *out, const Sizes &s, const float *weights, int pad) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i) {
          const int row = 2 * y + j - pad, column = 2 * x + i - pad;
          if (row >= 0 && row < s.h && column >= 0 && column < s.w)
            sum += weights[j * 3 + i] * in[row * s.w + column];
        }
      out[y * s.coarseW + x] = sum;
    }
}

static int mirrored(int at, int n) {
  if (n == 1)
    return 0;
  return at < 0 ? -at : at >= n ? 2 * n - 2 - at : at;
}

static void by_a_helper(const float *in, float *out, const Sizes &s) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          sum += in[mirrored(2 * y + j, s.h) * s.w + mirrored(2 * x + i, s.w)];
      out[y * s.coarseW + x] = sum;
    }
}

static void pooled(const float *in, float *out, const Sizes &s, int pad) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int row = std::max(2 * y - pad, 0); row < std::min(2 * y - pad + 3, s.h); ++row)
        for (int column = std::max(2 * x - pad, 0); column < std::min(2 * x - pad + 3, s.w); ++column)
          sum += in[row * s.w + column];
      out[y * s.coarseW + x] = sum;
    }
}

static void by_one_test(const float *in, float *out, const Sizes &s, int pad) {
#pragma systole
  for (int y = 0; y < s.coarseH; ++y)
    for (int x = 0; x < s.coarseW; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i) {
          const int row = 2 * y + j - pad, column = 2 * x + i - pad;
          if (unsigned(row) < unsigned(s.h) && unsigned(column) < unsigned(s.w))
            sum += in[row * s.w + column];
        }
      out[y * s.coarseW + x] = sum;
    }
}

static void never_negative(const float *in, float *out, size_t w, size_t h, size_t outW, size_t outH, size_t pad) {
#pragma systole
  for (size_t y = 0; y < outH; ++y)
    for (size_t x = 0; x < outW; ++x) {
      float sum = 0;
      for (size_t j = 0; j < 3; ++j)
        for (size_t i = 0; i < 3; ++i)
          if (y + j >= pad && y + j - pad < h && x + i >= pad && x + i - pad < w)
            sum += in[(y + j - pad) * w + x + i - pad];
      out[y * outW + x] = sum;
    }
}

template <class Size> static void wavelet(const float *in, float *out, Size period, Size count) {
#pragma systole
  for (Size i = 0; i < count; ++i) {
    float sum = 0;
    for (Size k = 0; k < 6; ++k)
      sum = sum * 0.5F + in[(2 * i + k) % period];
    out[i] = sum;
  }
}

template <class Size> static void reportWavelet(size_t elements, Size period, Size count) {
  float *in = random_floats(elements), *out = random_floats(count);
  wavelet(in, out, period, count);
  REPORT(out, count), free(in);
}

int main() {
  // Halves that are rounded each way, a crop, and a coarse grid that reaches past the fine one.
  const Sizes all[] = {{1, 1, 1, 1},       {3, 2, 2, 1},     {300, 40, 150, 20}, {301, 41, 151, 21},
                       {301, 41, 150, 20}, {300, 40, 70, 9}, {150, 20, 140, 19}};
  for (const Sizes &s : all) {
    const int cells = s.coarseW * s.coarseH;
    float *in = random_floats(s.w * s.h), *weights = random_floats(9);
    for (const auto filter : {clamped, periodic, clipped, by_a_helper}) {
      float *out = random_floats(cells);
      filter(in, out, s);
      REPORT(out, cells);
    }
    for (const int pad : {-1, 0, 1, 2, 40}) {
      float *out = random_floats(cells);
      padded(in, out, s, weights, pad);
      print_digest("padded", out, cells * sizeof *out);
      pooled(in, out, s, pad);
      print_digest("pooled", out, cells * sizeof *out);
      by_one_test(in, out, s, pad);
      print_digest("by one test", out, cells * sizeof *out);
      never_negative(in, out, s.w, s.h, s.coarseW, s.coarseH, std::max(pad, 0));
      REPORT(out, cells);
    }
    free(in), free(weights);
  }

  // One pixel has only the taps up to the middle one, so the other weights need not exist.
  float *pixel = random_floats(1), *result = random_floats(1), *five = random_floats(5);
  padded(pixel, result, all[0], five, 1);
  REPORT(result, 1), free(pixel), free(five);

  reportWavelet<int>(1000, 1000, 500);
  reportWavelet<int>(7, 7, 500);
  reportWavelet<int>(600, -600, 500);
  reportWavelet<size_t>(1000, 1000, 500);
  reportWavelet<size_t>(1004, SIZE_MAX, 500);
}
