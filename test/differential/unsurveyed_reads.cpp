// Pipelines and time loops in which the data decides what is read. They fuse, and need no survey between their nests.
#include "device_memory.h"
#include "testing.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace {

template <class Curve> void develop(const uint8_t *in, const Curve &curve, uint8_t *soft, uint8_t *out, int w, int h) {
#pragma systole cells(4) scratch(soft) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        soft[y * w + x] = (in[(y - 1) * w + x] + in[y * w + x + 1]) / 8;
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x)
        out[y * w + x] = curve(soft[y * w + x - 1] + soft[(y + 1) * w + x]);
  }
}

void thin(const float *in, float *out, int w, int h) {
  std::vector<float> strength(w * h);
#pragma systole cells(2) // fused
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        strength[y * w + x] = in[y * w + x + 1] - in[(y - 1) * w + x];
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x;
        out[i] = strength[i] > 0 ? strength[i - 1] + strength[i + w] : strength[i + 1] - strength[i - w];
      }
  }
}

void aroundObstacles(float *u, float *v, const uint8_t *solid, int w, int h, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = solid[i] > 200 ? 0 : 0.25f * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
      }
    std::swap(u, v);
  }
}

void periodicObstacles(float *u, float *v, const uint8_t *solid, int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = solid[y * w + x] > 200 ? 1 : 0.5f * (u[y * w + (x + w - 1) % w] + u[(y + 1) % h * w + x]);
    std::swap(u, v);
  }
}

void whereHot(float *u, float *v, const uint8_t *, int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = u[i] > 0.5f ? 0.5f * (u[i - 1] + u[i + w]) : u[i] + 0.125f;
      }
    std::swap(u, v);
  }
}

void materials(float *u, float *v, const int *kind, const float *rates, int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = u[i] + rates[kind[i]] * (u[i - 1] + u[i + w] - 2 * u[i]);
      }
    std::swap(u, v);
  }
}

void firstDark(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 2; x < w - 2; ++x) {
      int j = -1, seen = 0;
      bool isBright = true;
      while (isBright && j <= 1) {
        for (int i = -2; i <= 2 && in[(y + j) * w + x + i] > 3; ++i)
          ++seen;
        isBright = in[(y + j) * w + x] > 40;
        ++j;
      }
      out[y * w + x] = seen + 16 * (j + 1);
    }
}

template <class T> T *onSide(bool isOnDevice, T *host, int n) { return isOnDevice ? upload(host, n) : host; }

template <class T> void report(bool isOnDevice, T *host, T *used, int n) {
  if (isOnDevice)
    download(host, used, n);
  REPORT(host, n);
}

// Each table is shorter than its index's type allows.
void curves(bool isOnDevice, int w, int h) {
  constexpr int kEntries = 128;
  static const uint8_t kSteps[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
  uint8_t *in = random_bytes(w * h), *out = random_bytes(w * h), *table = random_bytes(kEntries);
  std::vector<uint8_t> soft(w * h), vector(table, table + kEntries);
  uint8_t *from = onSide(isOnDevice, in, w * h), *to = onSide(isOnDevice, out, w * h);
  uint8_t *pointer = onSide(isOnDevice, table, kEntries);
  develop(from, [pointer](int v) { return pointer[v]; }, soft.data(), to, w, h);
  develop(to, [&vector](int v) { return vector[v * v % 101]; }, soft.data(), from, w, h);
  develop(
      from, [pointer](int v) { return pointer[std::clamp(v + 70000, 70010, 70040) - 70010]; }, soft.data(), to, w, h);
  develop(to, [pointer](int v) { return (pointer + 40)[std::clamp(v - 60, -40, 40)]; }, soft.data(), from, w, h);
  develop(from, [](int v) { return kSteps[v / 8]; }, soft.data(), to, w, h);
  report(isOnDevice, in, from, w * h), report(isOnDevice, out, to, w * h);
  report(isOnDevice, table, pointer, kEntries);
}

// The last rows are solid, so the loop never reads the rows of the fields that would follow them.
void simulations(bool isOnDevice, int w, int h) {
  for (const auto run : {aroundObstacles, periodicObstacles, whereHot}) {
    const int n = w * h, kept = run == aroundObstacles && h > 2 ? n - w : n;
    float *a = random_floats(kept), *b = random_floats(kept);
    uint8_t *solid = random_bytes(n);
    if (kept < n)
      std::memset(solid + kept - w, 255, w);
    float *u = onSide(isOnDevice, a, kept), *v = onSide(isOnDevice, b, kept);
    run(u, v, solid, w, h, 7);
    report(isOnDevice, a, u, kept), report(isOnDevice, b, v, kept), free(solid);
  }
  float *u = random_floats(w * h), *v = random_floats(w * h), *table = random_floats(5);
  float *rates = onSide(isOnDevice, table, 5);
  int *kind = random_ints(w * h, 5);
  materials(u, v, kind, rates, w, h, 5);
  report(isOnDevice, table, rates, 5), REPORT(u, w * h), REPORT(v, w * h), free(kind);
}

} // namespace

int main() {
  for (const auto &[w, h] : {std::pair{1, 1}, {3, 2}, {17, 5}, {261, 60}})
    for (const bool isOnDevice : {false, true})
      curves(isOnDevice, w, h), simulations(isOnDevice, w, h);
  REPORT_FILTER(thin, random_floats)
  REPORT_FILTER(firstDark, random_bytes)
}
