// Drops fall into a square basin, and their waves cross and bounce off its walls: the shallow-water equations, by the
// two-step Lax-Wendroff scheme. The source works out each corner four times, once for each cell around it. Systole
// shares what those have in common, and runs the walls in a kernel of their own, so that they cost the interior
// nothing.
//
//   shallow_water OUTPUT [SIDE [STEPS]]     writes the height of the water as a binary PPM file
#include "../blur/picture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <utility>

constexpr float kGravity = 9.8F, kTimeStep = 0.2F; // Cells are 1 wide, and the water is about 1 deep.

/// A height, and its momenta along x and y; or what flows of each.
struct Water {
  float h, hu, hv;
};

static Water operator+(const Water &a, const Water &b) { return {a.h + b.h, a.hu + b.hu, a.hv + b.hv}; }
static Water operator-(const Water &a, const Water &b) { return {a.h - b.h, a.hu - b.hu, a.hv - b.hv}; }
static Water operator*(float k, const Water &a) { return {k * a.h, k * a.hu, k * a.hv}; }

struct Flux {
  Water x, y;
};

static Flux fluxOf(const Water &w) {
  const float inverse = 1 / w.h, pressure = kGravity / 2 * w.h * w.h, shear = w.hu * w.hv * inverse;
  return {{w.hu, w.hu * w.hu * inverse + pressure, shear}, {w.hv, shear, w.hv * w.hv * inverse + pressure}};
}

/// What leaves a square in a unit of time, from the water at its corners.
static Water outflowOf(const Water &northWest, const Water &northEast, const Water &southWest, const Water &southEast) {
  const Flux nw = fluxOf(northWest), ne = fluxOf(northEast), sw = fluxOf(southWest), se = fluxOf(southEast);
  return 0.5F * ((ne.x + se.x) - (nw.x + sw.x) + (sw.y + se.y) - (nw.y + ne.y));
}

/// The cells, with a layer of ghost cells.
struct Basin {
  float *h, *hu, *hv;

  Water at(int i) const { return {h[i], hu[i], hv[i]}; }
  void set(int i, const Water &w) const { h[i] = w.h, hu[i] = w.hu, hv[i] = w.hv; }
};

static void reflect(const Basin &basin, int ghost, int cell, float signX, float signY) {
  const Water w = basin.at(cell);
  basin.set(ghost, {w.h, signX * w.hu, signY * w.hv});
}

/// Returns the basin that holds the last step.
Basin flow(Basin now, Basin next, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < n - 1; ++y) {
      reflect(now, y * n, y * n + 1, -1, 1);
      reflect(now, y * n + n - 1, y * n + n - 2, -1, 1);
    }
    for (int x = 0; x < n; ++x) {
      reflect(now, x, n + x, 1, -1);
      reflect(now, (n - 1) * n + x, (n - 2) * n + x, 1, -1);
    }
    // Where cell i meets those to its east and south, half a step on.
    const auto corner = [&](int i) {
      const Water nw = now.at(i), ne = now.at(i + 1), sw = now.at(i + n), se = now.at(i + n + 1);
      return 0.25F * (nw + ne + sw + se) - kTimeStep / 2 * outflowOf(nw, ne, sw, se);
    };
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        const int i = y * n + x;
        next.set(i, now.at(i) - kTimeStep * outflowOf(corner(i - n - 1), corner(i - n), corner(i - 1), corner(i)));
      }
    std::swap(now, next);
  }
  return now;
}

static void addDrop(float *heights, int n, double centreX, double centreY) {
  const double radius = std::max(n / 50.0, 2.0);
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x)
      heights[y * n + x] +=
          static_cast<float>(0.3 * std::exp(-std::pow(std::hypot(x - centreX * n, y - centreY * n) / radius, 2)));
}

/// Above the water's level at rest, without the ghost cells.
static std::vector<float> wavesOf(const Basin &basin, int n) {
  std::vector<float> waves;
  for (int y = 1; y < n - 1; ++y)
    for (int x = 1; x < n - 1; ++x)
      waves.push_back(basin.h[y * n + x] - 1);
  return waves;
}

static void describe(const char *when, const std::vector<float> &waves) {
  double volume = 0;
  for (const float wave : waves)
    volume += wave;
  std::printf("%s: the highest wave is %.2f, and the drops hold %.1f\n", when, std::ranges::max(waves), volume);
}

int main(int argc, char **argv) try {
  const int side = argc > 2 ? std::stoi(argv[2]) : 160, steps = argc > 3 ? std::stoi(argv[3]) : 3 * side / 4;
  if (argc < 2 || argc > 4 || side < 1 || side > 16384 || steps < 0)
    throw std::runtime_error("usage: shallow_water OUTPUT [SIDE [STEPS]], with a side from 1 to 16384");
  const int n = side + 2;
  std::vector<std::vector<float>> fields;
  for (const float start : {1.F, 0.F, 0.F, 1.F, 0.F, 0.F})
    fields.emplace_back(n * n, start);
  const Basin basin = {fields[0].data(), fields[1].data(), fields[2].data()};
  addDrop(basin.h, n, 0.3, 0.35);
  addDrop(basin.h, n, 0.72, 0.6);
  describe("Before", wavesOf(basin, n));

  const Basin last = flow(basin, {fields[3].data(), fields[4].data(), fields[5].data()}, n, steps);
  describe("After", wavesOf(last, n));
  writePicture(paintField(wavesOf(last, n), side, side, 0.025F), argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "shallow_water: %s\n", error.what());
  return 1;
}
