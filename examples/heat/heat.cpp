// Heat spreads through an insulated plate. Systole carries several time steps through registers in each pass.
//
//   heat OUTPUT [SIDE [STEPS]]     writes a binary PPM file
#include "../blur/picture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <stdexcept>

void diffuse(std::vector<float> &now, std::vector<float> &next, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x) {
        const float north = now[std::max(y - 1, 0) * n + x], south = now[std::min(y + 1, n - 1) * n + x];
        const float west = now[y * n + std::max(x - 1, 0)], east = now[y * n + std::min(x + 1, n - 1)];
        next[y * n + x] = 0.2F * (north + west + now[y * n + x] + east + south);
      }
    now.swap(next);
  }
}

/// A hot ring, crossed by a cold bar that reaches the plate's sides.
static std::vector<float> startingPlate(int n) {
  std::vector<float> plate;
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x) {
      const double radius = std::hypot(x - n / 2, y - n / 2) / n;
      const float ring = radius > 0.25 && radius < 0.35 ? 1 : 0;
      plate.push_back(std::abs(y - n / 2) < n / 24 ? -1 : ring);
    }
  return plate;
}

static void describe(const char *when, const std::vector<float> &plate) {
  const auto [coldest, hottest] = std::ranges::minmax(plate);
  const double mean = std::accumulate(plate.begin(), plate.end(), 0.0) / static_cast<double>(plate.size());
  std::printf("%s: from %.2f to %.2f, mean %.4f\n", when, coldest, hottest, mean);
}

int main(int argc, char **argv) try {
  const int n = argc > 2 ? std::stoi(argv[2]) : 256, steps = argc > 3 ? std::stoi(argv[3]) : 150;
  if (argc < 2 || argc > 4 || n < 1 || n > 32768 || steps < 0)
    throw std::runtime_error("usage: heat OUTPUT [SIDE [STEPS]], with a side from 1 to 32768");
  std::vector<float> plate = startingPlate(n), spare(plate.size());
  describe("Before", plate);
  diffuse(plate, spare, n, steps);
  describe("After", plate);
  writePicture(paintField(plate, n, n, 1), argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "heat: %s\n", error.what());
  return 1;
}
