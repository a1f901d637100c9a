// Merged steps with each kind of border, with coefficients, and with weights and a source that vary by step.
// mapping: systolic
// mapping: parallel
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "testing.h"

void clamped(float *u, float *v, const float *, int w, int h, int steps) {
#pragma systole steps(3)
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int j = -1; j <= 1; ++j)
          for (int i = -1; i <= 1; ++i)
            sum += 0.11f * u[std::clamp(y + j, 0, h - 1) * w + std::min(std::abs(x + i), w - 1)];
        v[y * w + x] = sum;
      }
    std::swap(u, v);
  }
}

void tested(float *u, float *v, const float *k, int w, int h, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const int i = y * w + x;
        if (y == 0 || y == h - 1)
          v[i] = u[i] * 0.5f + t;
        else
          v[i] = k[i] * (x > 0 ? u[i - 1] : 0) + k[i - w] * (x + 2 < w ? u[i + 2 + w] : 1);
      }
    std::swap(u, v);
  }
}

void borderLoops(float *u, float *v, const float *pulse, int w, int h, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] =
            pulse[t] * (u[(y - 1) * w + x] + u[y * w + x + 1]) + 0.1f * (u[(y + 1) * w + x - 1] - u[y * w + x]);
    for (int y = 1; y < h - 1; ++y)
      v[y * w] = v[y * w + 1], v[y * w + w - 1] = -v[y * w + w - 2];
    for (int x = 1; x < w - 1; ++x)
      v[(h - 1) * w + x] = 0.9f * u[(h - 1) * w + x];
    if (t % 3 == 1)
      v[h / 2 * w + w / 2] += pulse[t + 1];
    std::swap(u, v);
  }
}

void redBlack(float *u, float *, const float *source, int w, int h, int steps) {
#pragma systole steps(2)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        if ((x + y) % 2 == 0)
          u[y * w + x] = 0.3f * (u[y * w + x - 1] + u[(y + 1) * w + x] + source[y * w + x]);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        if ((x + y) % 2 == 1)
          u[y * w + x] = 0.3f * (u[y * w + x + 1] + u[(y - 1) * w + x] + source[y * w + x]);
  }
}

// Only some cells of the loops' box are stored to, and the array ends with the last of them.
void skipped(float *u, float *v, const float *, int w, int h, int steps) {
#pragma systole steps(3)
  for (int t = 0; t < steps; ++t) {
    for (int y = -2; y < h + 2; ++y)
      for (int x = 0; x < w; ++x) {
        if (y < 1 || y >= h || x % 3 == 0)
          continue;
        v[y * w + x] = 0.5f * (u[(y - 1) * w + x] + u[y * w + x - 1]);
      }
    std::swap(u, v);
  }
}

void probed(float *u, float *v, const float *, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < w * h; ++i)
      u[i] *= 0.9f;
    v[0] += t;
  }
}

// Not merged, but the arrays stay on the device.
void periodic(float *u, float *v, const float *, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.5f * (u[(y + 1) % h * w + x] + u[y * w + (x + w - 1) % w]);
    std::swap(u, v);
  }
}

int main() {
  const int sizes[][3] = {{3, 4, 9}, {40, 9, 1}, {33, 17, 6}, {128, 20, 11}, {601, 70, 13}};
  for (const auto loop : {clamped, tested, borderLoops, redBlack, skipped, probed, periodic})
    for (const auto &[w, h, steps] : sizes) {
      float *u = random_floats(w * h), *v = random_floats(w * h), *more = random_floats(w * h);
      loop(u, v, more, w, h, steps);
      REPORT(u, w * h), REPORT(v, w * h), free(more);
    }
}
