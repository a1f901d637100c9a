// Several volumes in one time loop, whose steps merge.
#include <algorithm>
#include <utility>

#include "testing.h"

struct Volumes {
  float *u, *v;
  const float *rates;
  int w, h, d, count, steps;
};

void keptBorder(Volumes a) {
  const int w = a.w, h = a.h, d = a.d;
#pragma systole steps(3) // fused
  for (int t = 0; t < a.steps; ++t) {
    for (int b = 0; b < a.count; ++b)
      for (int z = 1; z < d - 1; ++z)
        for (int y = 1; y < h - 1; ++y)
          for (int x = 1; x < w - 1; ++x) {
            const int i = ((b * d + z) * h + y) * w + x;
            a.v[i] = a.rates[b] * (a.u[i - 1] + a.u[i + w] + a.u[i - w * h] + a.u[i + w * h]);
          }
    std::swap(a.u, a.v);
  }
}

// The first volume is left alone, the others are updated in place, and each has rates of its own.
void wallsAndClamps(Volumes a) {
  const int w = a.w, h = a.h, d = a.d;
#pragma systole steps(2) // fused
  for (int t = 0; t < a.steps; ++t)
    for (int b = 1; b < a.count; ++b) {
      float *u = a.u + b * d * h * w, *v = a.v + b * d * h * w;
      const float *rates = a.rates + b * d * h * w;
      for (int z = 0; z < d; ++z)
        for (int y = 0; y < h; ++y)
          for (int x = 0; x < w; ++x)
            v[(z * h + y) * w + x] =
                u[(std::min(z + 1, d - 1) * h + y) * w + x] - u[(z * h + std::max(y - 1, 0)) * w + x];
      for (int z = 0; z < d; ++z)
        for (int y = 0; y < h; ++y)
          for (int x = 1; x < w; ++x)
            u[(z * h + y) * w + x] += rates[(z * h + y) * w + x] * v[(z * h + y) * w + x - 1];
      for (int z = 0; z < d; ++z)
        for (int y = 0; y < h; ++y)
          u[(z * h + y) * w] = u[(z * h + y) * w + 1];
    }
}

// Each volume reads the one before, so they are no batch.
void coupled(Volumes a) {
  const int w = a.w, h = a.h;
#pragma systole
  for (int t = 0; t < a.steps; ++t) {
    for (int b = 1; b < a.count; ++b)
      for (int z = 0; z < 3; ++z)
        for (int y = 0; y < h; ++y)
          for (int x = 0; x < w; ++x)
            a.v[((b * 3 + z) * h + y) * w + x] = 0.5f * a.u[((b * 3 + z - 1) * h + y) * w + x];
    std::swap(a.u, a.v);
  }
}

int main() {
  const int sizes[][5] = {{3, 3, 3, 0, 4}, {4, 3, 3, 1, 2}, {37, 19, 17, 3, 7}};
  for (const auto loop : {keptBorder, wallsAndClamps, coupled})
    for (const auto &[w, h, d, count, steps] : sizes) {
      const int n = w * h * d * std::max(count, 1);
      float *u = random_floats(n), *v = random_floats(n), *rates = random_floats(n);
      loop({u, v, rates, w, h, d, count, steps});
      REPORT(u, n), REPORT(v, n), REPORT(rates, n);
    }
}
