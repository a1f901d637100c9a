// Convolutions that add to their results in memory: from the input's side, or with tap loops of a variable length.
// max-launches: 330
// max-fallbacks: 2
#include "testing.h"

#include <utility>

void product(const float *a, int n, const float *b, int m, float *c) {
#pragma systole
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      c[i + j] += a[i] * b[j];
}

// The order shows, since the update does not commute.
void backwards(const float *a, size_t n, float *c) {
#pragma systole
  for (size_t i = n; i-- > 0;)
    for (size_t j = 0; j < 3; ++j)
      c[i + j] = 0.5f * c[i + j] + a[i] * float(j + 1);
}

void textbook(const float *a, int n, const float *b, int m, float *c) {
#pragma systole
  for (int i = 0; i < n + m - 1; ++i) {
    const int first = i >= m - 1 ? i - (m - 1) : 0, last = i < n - 1 ? i : n - 1;
    c[i] = 0;
    for (int k = first; k <= last; ++k)
      c[i] += a[k] * b[i - k];
  }
}

void spread(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      for (int j = -1; j <= 1; ++j)
        for (int i = -2; i <= 2; ++i)
          if (y + j >= 0 && y + j < h && x + i >= 0 && x + i < w)
            out[(y + j) * w + x + i] += weights[(j + 1) * 5 + i + 2] * in[y * w + x];
}

// With too small a pitch, a row runs into the next.
void planes(const float *in, float *out, int w, int h, int pitch, int count) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      for (int plane = 0; plane < count; ++plane)
        for (int j = 0; j < 2; ++j)
          for (int i = 0; i < 2; ++i)
            out[(plane * (h + 1) + y + j) * pitch + x + i] += float(plane + 2 * j - i) * in[y * w + x];
}

void tapsOutside(const float *in, float *out, int w, int h, const float *weights, int size) {
#pragma systole
  for (int j = 0; j < size; ++j)
    for (int i = 0; i < size; ++i)
      for (int y = 0; y <= h - size; ++y)
        for (int x = 0; x <= w - size; ++x)
          out[y * w + x] += weights[j * size + i] * in[(y + j) * w + x + i];
}

void tapsInside(const float *in, float *out, int w, int h, const float *weights, int rows, int columns) {
#pragma systole
  for (int y = 0; y < h - rows; ++y)
    for (int x = 0; x < w - columns; ++x)
      for (int j = 0; j < rows; ++j)
        for (int i = 0; i < columns; ++i)
          out[y * w + x] += weights[j * columns + i] * in[(y + j) * w + x + i];
}

// With a pitch of 2 * w, a row's last column is the next one's first.
void byTwo(const float *in, float *out, int w, int h, int pitch) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i)
          out[(2 * y + j) * pitch + 2 * x + i] += in[y * w + x] * static_cast<float>(j * 3 + i + 1);
}

int main() {
  for (const int pitch : {80, 81, 90}) {
    float *in = random_floats(40 * 9), *out = random_floats(18 * pitch + 81);
    byTwo(in, out, 40, 9, pitch);
    REPORT(out, 18 * pitch + 81), free(in);
  }
  for (const int n : {0, 1, 6, 700})
    for (const int m : {0, 1, 3, 8, 11, 40}) {
      const int length = n + m > 0 ? n + m - 1 : 0;
      float *a = random_floats(n), *b = random_floats(m), *c = random_floats(length), *d = random_floats(length);
      product(a, n, b, m, c);
      textbook(a, n, b, m, d);
      REPORT(c, length), REPORT(d, length), free(a), free(b);
    }
  for (const int n : {0, 1, 2, 700}) {
    float *a = random_floats(n), *c = random_floats(n + 2);
    backwards(a, n, c);
    REPORT(c, n + 2), free(a);
  }
  float *weights = random_floats(121);
  REPORT_FILTER(spread, random_floats, weights);
  for (const int pitch : {141, 140}) {
    float *in = random_floats(140 * 20), *out = random_floats(3 * 21 * 141);
    planes(in, out, 140, 20, pitch, 3);
    REPORT(out, 3 * 21 * 141), free(in);
  }
  for (const int size : {0, 3, 4})
    REPORT_FILTER(tapsOutside, random_floats, weights, size);
  for (const auto [rows, columns] : {std::pair(0, 3), {3, 0}, {3, 3}, {2, 5}, {11, 9}})
    REPORT_FILTER(tapsInside, random_floats, weights, rows, columns);
  free(weights);
}
