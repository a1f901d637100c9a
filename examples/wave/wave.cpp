// A pulse of sound in a cube, whose lower part is a faster medium. The picture is an upright cut through the source.
//
//   wave OUTPUT [SIDE]     writes a binary PPM file
#include "../blur/picture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <utility>

constexpr int R = 2;
constexpr float kSlow = 0.3F, kFast = 0.45F; // cells per step; the scheme is stable below 0.5

/// Leapfrog in place: each step overwrites the pressure of two steps before. Gives the buffer with the latest.
float *propagate(float *older, float *newer, const float *speed, const float *pulse, int n, int steps) {
  constexpr float kWeights[R + 1] = {-7.5F, 4.0F / 3, -1.0F / 12};
  const int plane = n * n, middle = n / 2;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = R; z < n - R; ++z)
      for (int y = R; y < n - R; ++y)
        for (int x = R; x < n - R; ++x) {
          const int i = z * plane + y * n + x;
          float curve = kWeights[0] * newer[i];
          for (int r = 1; r <= R; ++r)
            curve += kWeights[r] * (newer[i - r * plane] + newer[i - r * n] + newer[i - r] + newer[i + r] +
                                    newer[i + r * n] + newer[i + r * plane]);
          older[i] = 2 * newer[i] - older[i] + speed[i] * speed[i] * curve;
        }
    older[middle * plane + middle * n + middle] += pulse[t];
    std::swap(older, newer);
  }
  return newer;
}

/// The second derivative of a bell, which peaks at step `period`.
static std::vector<float> rickerPulse(int steps, double period) {
  std::vector<float> pulse;
  for (int t = 0; t < steps; ++t) {
    const double phase = std::numbers::pi * (t / period - 1);
    pulse.push_back(static_cast<float>((1 - 2 * phase * phase) * std::exp(-phase * phase)));
  }
  return pulse;
}

int main(int argc, char **argv) try {
  const int n = argc > 2 ? std::stoi(argv[2]) : 72;
  if (argc < 2 || argc > 3 || n < 48 || n > 1024)
    throw std::runtime_error("usage: wave OUTPUT [SIDE], with a side from 48 to 1024");
  const int period = std::max(24, n / 4), steps = period + n, plane = n * n, cells = n * plane;
  std::vector<float> first(cells), second(cells), speed(cells, kSlow);
  for (int i = 2 * n / 3 * plane; i < cells; ++i)
    speed[i] = kFast;
  const std::vector<float> pulse = rickerPulse(steps, period);
  const float *pressure = propagate(first.data(), second.data(), speed.data(), pulse.data(), n, steps);

  std::vector<float> cut;
  for (int z = 0; z < n; ++z)
    for (int x = 0; x < n; ++x)
      cut.push_back(pressure[z * plane + n / 2 * n + x]);
  int crest = 0;
  for (int z = 0; z < n / 2; ++z)
    crest = cut[z * n + n / 2] > cut[crest * n + n / 2] ? z : crest;
  std::printf("%d steps after the pulse's peak, its crest is %d cells above the source\n", n, n / 2 - crest);
  writePicture(paintField(cut, n, n, cut[crest * n + n / 2]), argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "wave: %s\n", error.what());
  return 1;
}
