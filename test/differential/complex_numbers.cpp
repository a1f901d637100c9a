#include "testing.h"

#include <cmath>
#include <complex>
#include <vector>

using Complex = std::complex<float>;

static Complex *random_complex(size_t n) { return reinterpret_cast<Complex *>(random_floats(2 * n)); }

static void filter(const Complex *in, Complex *out, int w, int h) {
  using namespace std::complex_literals;
  const std::vector<Complex> taps = {{1, 2}, {3, -1}, {0.5F, 0}};
#pragma systole
  for (int i = 2; i < w * h; i++) {
    Complex sum = 0;
    for (int k = 0; k < 3; k++)
      sum += taps[k] * std::conj(in[i - k]);
    sum /= 3.0F;
    out[i] = (i % 2 ? -sum : 2.0F - sum) + 2.0if + std::norm(sum);
  }
}

/// Products that would be NaN by the schoolbook formula.
static void infinities(const float *, float *out, int w, int h) {
  static const float parts[] = {0, -1, INFINITY, NAN, -INFINITY, 3e38F, 2};
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      const Complex z = Complex(parts[x % 7], parts[x / 7 % 7]) * Complex(parts[y % 7], parts[y / 7 % 7]);
      const float part = x / 49 % 2 ? z.real() : z.imag();
      out[y * w + x] = std::isnan(part) ? 7 : part;
    }
}

int main() {
  REPORT_FILTER(filter, random_complex);
  REPORT_FILTER(infinities, random_floats);
}
