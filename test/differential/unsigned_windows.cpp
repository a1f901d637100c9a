// Clipped windows with a run-time radius, in unsigned arithmetic. They march while nothing wraps around.
// mapping: systolic
// mapping: parallel
#include "testing.h"

#include <algorithm>
#include <climits>

template <class Size> static void moving_average(const double *in, double *out, Size n, Size r) {
#pragma systole
  for (Size i = 0; i < n; ++i) {
    const Size first = i >= r ? i - r : 0, end = std::min<Size>(i + r + 1, n);
    double sum = 1;
    for (Size j = first; j < end; ++j)
      sum += in[j];
    out[i] = sum / (end - first);
  }
}

static void full_convolution(const double *signal, size_t n, const double *kernel, size_t taps, double *out) {
#pragma systole
  for (size_t i = 0; i < n + taps - 1; ++i) {
    const size_t first = i >= taps - 1 ? i - (taps - 1) : 0, last = i < n - 1 ? i : n - 1;
    out[i] = 0;
    for (size_t k = first; k <= last; ++k)
      out[i] += signal[k] * kernel[i - k];
  }
}

static void by_subtracting(const float *in, float *out, size_t w, size_t h, size_t r) {
#pragma systole
  for (size_t y = 0; y < h; ++y)
    for (size_t x = 0; x < w; ++x) {
      float sum = 0;
      for (size_t j = y - std::min(y, r); j < std::min(y + r + 1, h); ++j)
        for (size_t i = std::max(x, r) - r; i < std::min(x + r + 1, w); ++i)
          sum += in[j * w + i];
      out[y * w + x] = sum;
    }
}

// With a length of zero, `length - 1` is the largest value, and clips nothing.
static void own_length(const float *in, float *out, unsigned n, unsigned length, unsigned r) {
#pragma systole
  for (unsigned i = 0; i < n; ++i) {
    float sum = 0;
    for (unsigned j = i > r ? i - r : 0; j <= std::min(i + r, length - 1); ++j)
      sum += in[j];
    out[i] = sum;
  }
}

// Near the largest value, `x + r` wraps around, and leaves the last cells no taps.
static void at_the_top(const float *in, float *out, unsigned from, unsigned r) {
#pragma systole
  for (unsigned x = from; x < UINT_MAX; ++x) {
    float sum = 0;
    for (unsigned j = std::max(x - r, from); j < std::min(x + r + 1, UINT_MAX - 1); ++j)
      sum += in[j - from];
    out[x - from] = sum;
  }
}

template <class Size> static void report_averages() {
  for (const Size n : {1, 5, 700})
    for (const Size r : {0, 1, 4, 5, 15, 16, 900}) {
      double *in = random_doubles(n), *out = random_doubles(n);
      moving_average(in, out, n, r);
      REPORT(out, n), free(in);
    }
}

int main() {
  report_averages<size_t>();
  report_averages<unsigned>();
  for (const int n : {1, 6, 700})
    for (const int taps : {1, 3, 8, 12, 31, 40}) {
      double *signal = random_doubles(n), *kernel = random_doubles(taps), *out = random_doubles(n + taps);
      full_convolution(signal, n, kernel, taps, out);
      REPORT(out, n + taps), free(signal), free(kernel);
    }
  REPORT_FILTER(by_subtracting, random_floats, 2);
  REPORT_FILTER(by_subtracting, random_floats, 5);
  for (const unsigned r : {2, 6}) {
    for (const unsigned length : {0, 150, 400}) {
      const unsigned elements = length == 0 ? 400 + r : length;
      float *in = random_floats(elements), *out = random_floats(400);
      own_length(in, out, 400, length, r);
      REPORT(out, 400), free(in);
    }
    float *in = random_floats(300), *out = random_floats(300);
    at_the_top(in, out, UINT_MAX - 300, r);
    REPORT(out, 300), free(in);
  }
}
