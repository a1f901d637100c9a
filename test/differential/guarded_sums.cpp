// Tap loops that update the output itself, under a test. They march, and touch no element that the source leaves alone.
// mapping: systolic
#include <algorithm>

#include "testing.h"

void flipped(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      for (int m = 0; m < 5; ++m)
        for (int n = 0; n < 5; ++n) {
          const int row = y + 2 - m, column = x + 2 - n;
          if (row >= 0 && row < h && column >= 0 && column < w)
            out[y * w + x] += in[row * w + column] * weights[m * 5 + n];
        }
}

void skipping(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      int count = 0;
      for (int j = -r; j <= r; ++j) {
        if (y + j < 0 || y + j >= h)
          continue;
        for (int i = r; i >= -r; --i) {
          if (x + i < 0 || x + i > w - 1)
            continue;
          out[y * w + x] += in[(y + j) * w + x + i];
          ++count;
        }
      }
      out[y * w + x] /= count;
    }
}

void tapsOutermost(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole
  for (int j = -1; j <= 1; ++j)
    for (int i = -2; i <= 2; ++i)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          if (unsigned(y + j) < unsigned(h) && unsigned(x + i) < unsigned(w))
            out[y * w + x] += in[(y + j) * w + x + i] * weights[(j + 1) * 5 + i + 2];
}

void offsetsClipped(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = std::max(-r, -y); j <= std::min(r, h - 1 - y); ++j)
        for (int i = std::max(-r, -x); i <= std::min(r, w - 1 - x); ++i)
          sum += in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

void causal(const float *in, float *out, int n, const float *weights, int taps) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int k = 0; k < taps && k <= i; ++k)
      sum += weights[k] * in[i - k];
    out[i] = sum;
  }
}

void maximumFromZero(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      out[y * w + x] = 0;
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i)
          if (y + j >= 0 && y + j < h && x + i >= 0 && x + i < w && in[(y + j) * w + x + i] > out[y * w + x])
            out[y * w + x] = in[(y + j) * w + x + i];
    }
}

void raised(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x)
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i)
          if (in[(y + j) * w + x + i] > out[y * w + x])
            out[y * w + x] = in[(y + j) * w + x + i];
}

void flag(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x)
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i)
          if (in[(y + j) * w + x + i] > 0.95F)
            out[y * w + x] = float(i + j);
}

// No tap of the cells from n + 2 on is in range, and `out` ends there.
void beyondTheEnd(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n + 40; ++i)
    for (int k = 0; k < 3; ++k)
      if (i - k >= 0 && i - k < n)
        out[i] += in[i - k];
}

// The cells without a tap in range still see what they hold.
void alsoReadOutsideTheTest(const float *in, float *out, float *totals, int n) {
#pragma systole
  for (int i = 0; i < n + 40; ++i) {
    float total = 0;
    for (int k = 0; k < 3; ++k) {
      if (i - k >= 0 && i - k < n)
        out[i] += in[i - k];
      total += out[i];
    }
    totals[i] = total;
  }
}

void disc(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x)
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i)
          if (i * i + j * j <= r * r)
            out[y * w + x] += in[(y + j) * w + x + i];
}

void paddedDisc(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = r; y < h - r; ++y)
    for (int x = r; x < w - r; ++x) {
      float sum = 0;
      for (int j = -r; j <= r; ++j)
        for (int i = -r; i <= r; ++i)
          if (i * i + j * j <= r * r)
            sum += in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

int main() {
  REPORT_FILTER(disc, random_floats, 2);
  REPORT_FILTER(paddedDisc, random_floats, 5);
  float *weights = random_floats(25);
  REPORT_FILTER(flipped, random_floats, weights);
  REPORT_FILTER(tapsOutermost, random_floats, weights);
  for (const int r : {1, 2}) {
    REPORT_FILTER(skipping, random_floats, r);
    REPORT_FILTER(offsetsClipped, random_floats, r);
    REPORT_FILTER(maximumFromZero, random_floats, r);
    REPORT_FILTER(raised, random_floats, r);
    REPORT_FILTER(flag, random_floats, r);
  }
  for (const int n : {1, 2, 700}) {
    float *in = random_floats(n), *out = random_floats(n + 2), *wide = random_floats(n + 40);
    float *totals = random_floats(n + 40);
    for (const int taps : {3, 8, 22}) {
      causal(in, out, n, weights, taps);
      print_digest("causal", out, n * sizeof *out);
    }
    beyondTheEnd(in, out, n);
    alsoReadOutsideTheTest(in, wide, totals, n);
    free(in), REPORT(out, n + 2), REPORT(wide, n + 40), REPORT(totals, n + 40);
  }
  free(weights);
}
