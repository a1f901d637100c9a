// Helpers from a header, with early returns, default, reference and pointer parameters, and struct results.
// mapping: systolic
#include <algorithm>

#include "pixel_math.h"
#include "testing.h"

struct Gradient {
  float x, y;
};

static Gradient gradientAt(const float *centre, int pitch) {
  return {centre[1] - centre[-1], centre[pitch] - centre[-pitch]};
}

void magnitude(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const auto [gx, gy] = gradientAt(&in[y * w + x], w);
      out[y * w + x] = std::clamp(pixel::length(gx, gy), 0.1f, 0.9f);
    }
}

static void widen(float value, float &low, float *high) {
  low = std::min(low, value);
  *high = std::max(*high, value);
}

static void store(float *image, int x, int y, int w, float value) { image[y * w + x] = value; }

void limitedSlope(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const float here = in[y * w + x];
      float low = here, high = here;
      widen(in[(y - 1) * w + x], low, &high);
      widen(in[(y + 1) * w + x], low, &high);
      store(out, x, y, w, (high - low) * pixel::minmod(here - in[y * w + x - 1], in[y * w + x + 1] - here));
    }
}

void exactMathFunctions(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 1; ++y)
    for (int x = 0; x < w - 1; ++x) {
      const double a = 20 * in[y * w + x + 1] - 10, b = 7 * in[(y + 1) * w + x];
      out[y * w + x] = std::floor(a) + std::ceil(b) * std::fmin(a, b) - std::fmax(std::trunc(a), std::round(b)) +
                       std::copysign(b, a) + std::fma(a, b, std::abs(a));
    }
}

int main() {
  REPORT_FILTER(magnitude, random_floats);
  REPORT_FILTER(limitedSlope, random_floats);
  REPORT_FILTER(exactMathFunctions, random_doubles);
}
