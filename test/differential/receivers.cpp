// Receivers that do more than fill a table: each element gets its updates once, and in the order of the steps.
// option: --steps=3
#include <cmath>
#include <utility>

#include "testing.h"

constexpr int kSteps = 12, kCount = 10;

struct Last {
  static void apply(float &cell, float *out, int, int s) { out[s] = cell; }
};
struct Sum {
  static void apply(float &cell, float *out, int, int s) { out[s] += cell; }
};
struct Peak {
  static void apply(float &cell, float *out, int, int s) { out[s] = std::fmax(out[s], std::fabs(cell)); }
};
struct Stacked {
  static void apply(float &cell, float *out, int t, int s) { out[t * kCount + s] += cell; }
};
struct LastTwo {
  static void apply(float &cell, float *out, int t, int s) { out[t % 2 * kCount + s] = cell; }
};
struct Skewed {
  static void apply(float &cell, float *out, int t, int s) { out[t + s] = cell; }
};
struct Integral {
  static void apply(float &cell, float *out, int t, int s) { out[(t + 1) * kCount + s] = out[t * kCount + s] + cell; }
};
struct FirstArrival {
  static void apply(float &cell, float *out, int t, int s) {
    if (out[s] < 0.5f && cell > 0.1f)
      out[s] = t + 1;
  }
};
struct Feedback {
  static void apply(float &cell, float *out, int, int s) {
    out[s] = 0.5f * out[s] + cell;
    cell -= 0.25f * out[s];
  }
};

template <class Receiver> void record(int w, int h, const int *at, int n) {
  float *a = random_floats(w * h), *b = random_floats(w * h), *out = random_floats((kSteps + 1) * kCount);
#pragma systole
  for (int t = 0; t < kSteps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        b[y * w + x] = 0.25f * (a[(y - 1) * w + x] + a[(y + 1) * w + x] + a[y * w + x - 1] + a[y * w + x + 1]);
    for (int s = 0; s < n; ++s)
      Receiver::apply(b[at[s]], out, t, s);
    std::swap(a, b);
  }
  REPORT(a, w * h), REPORT(b, w * h), REPORT(out, (kSteps + 1) * kCount);
}

int main() {
  const int w = 150, h = 60;
  const int at[kCount] = {50 * w + 120, 30 * w + 70, 30 * w + 70, 3 * w + 3,   31 * w + 71,
                          w + 1,        20 * w + 9,  58 * w + 64, 9 * w + 128, 40 * w + 40};
  for (const auto loop : {record<Last>, record<Sum>, record<Peak>, record<Stacked>, record<LastTwo>, record<Skewed>,
                          record<Integral>, record<FirstArrival>, record<Feedback>})
    loop(w, h, at, kCount);
}
