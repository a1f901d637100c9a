// Options that keep their value through a call: the scheme, the kind of wall, a border rule, a direction.
// max-launches: 330
#include "testing.h"

#include <algorithm>
#include <utility>

enum class Wall : uint8_t { Fixed, Insulated, Untouched };
constexpr int kW = 140, kH = 90, kCells = kW * kH;

void scheme(float *u, float *v, int w, int h, int steps, bool isCompact) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    if (isCompact)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] = 0.25f * (u[(y - 1) * w + x - 1] + u[(y - 1) * w + x + 1] + 2 * u[(y + 1) * w + x]);
    else
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] = 0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + 2 * u[(y - 1) * w + x]);
    std::swap(u, v);
  }
}

struct Plate {
  Wall wall;
  float heat; // NaN is not above 0
};

void walls(float *u, float *v, const float *source, int w, int h, int steps, const Plate &plate) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.25f * (u[y * w + x - 1] + u[y * w + x + 1] + 2 * u[(y - 1) * w + x]);
    if (plate.heat > 0)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] += plate.heat * source[y * w + x];
    switch (plate.wall) {
    case Wall::Fixed:
      for (int y = 0; y < h; ++y)
        v[y * w] = 1;
      break;
    case Wall::Insulated:
      for (int y = 0; y < h; ++y)
        v[y * w] = v[y * w + 1];
      break;
    default:
      break;
    }
    std::swap(u, v);
  }
}

// The host changes the options while steps wait to be merged.
void changing(float *u, float *v, int w, int h, int *options) {
#pragma systole steps(3) // fused
  for (int t = 0; t < 30; ++t) {
    if (options[0] == 1)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] = 0.5f * (u[y * w + x - 1] + u[(y + 1) * w + x]);
    if (options[1] == 1)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] = 0.5f * (u[y * w + x + 1] + u[(y - 1) * w + x]);
    std::swap(u, v);
    if (t % 11 == 10) {
      printf("switching after step %d\n", t);
      options[0] = 1 - options[0], options[1] = 1 - options[1];
    }
  }
}

// -1 stands for a cell outside.
static int bordered(int i, int n, int rule) {
  if (rule == 0)
    return std::clamp(i, 0, n - 1);
  if (rule == 1)
    return (i + n) % n;
  if (rule == 2)
    return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i;
  return i < 0 || i >= n ? -1 : i;
}

void filter(const float *in, float *out, int w, int h, int rule) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          if (const int row = bordered(y + j, h, rule), column = bordered(x + i, w, rule); row >= 0 && column >= 0)
            sum += float(j + 3 * i) * in[row * w + column];
      out[y * w + x] = sum;
    }
}

void pass(const float *in, float *out, int w, int h, int axis) {
#pragma systole mapping(systolic)
  for (int y = 3; y < h - 3; ++y)
    for (int x = 3; x < w - 3; ++x) {
      float sum = 0;
      for (int i = -3; i <= 3; ++i)
        sum += float(i + 5) * in[y * w + x + i * (axis < 1 ? 1 : w)];
      out[y * w + x] = sum;
    }
}

int main() {
  const auto report = [](auto run) {
    float *u = random_floats(kCells), *v = random_floats(kCells);
    run(u, v);
    REPORT(u, kCells), REPORT(v, kCells);
  };
  for (const bool isCompact : {false, true})
    report([&](float *u, float *v) { scheme(u, v, kW, kH, 13, isCompact); });
  float *source = random_floats(kCells);
  for (const Wall wall : {Wall::Fixed, Wall::Insulated, Wall::Untouched})
    for (const float heat : {0.5f, 0.0f, __builtin_nanf("")})
      report([&](float *u, float *v) { walls(u, v, heat > 0 ? source : nullptr, kW, kH, 13, {wall, heat}); });
  free(source);
  int options[] = {1, 0};
  report([&](float *u, float *v) { changing(u, v, kW, kH, options); });
  for (int option = -1; option <= 3; ++option) {
    REPORT_FILTER_FROM(3, filter, random_floats, option);
    REPORT_FILTER(pass, random_floats, option);
  }
}
