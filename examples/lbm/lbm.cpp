// Wind blows past a cylinder, by the D2Q9 lattice Boltzmann method. The program knows only an array of structs; for the
// length of the time loop, the GPU holds a plane for each member instead.
//
//   lbm OUTPUT [HEIGHT [STEPS]]     writes the curl of the flow as a binary PPM file
#include "../blur/picture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

constexpr int kDirections = 9;
constexpr int kDx[kDirections] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, kDy[kDirections] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr int kOpposite[kDirections] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constexpr float kWeight[kDirections] = {4.F / 9,  1.F / 9,  1.F / 9,  1.F / 9, 1.F / 9,
                                        1.F / 36, 1.F / 36, 1.F / 36, 1.F / 36};
constexpr float kWind = 0.1F;

/// How much fluid moves in each direction.
struct Cell {
  float f[kDirections];
};

struct Flow {
  float density, ux, uy;
};

static Flow flowOf(const Cell &cell) {
  const float *f = cell.f;
  const float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8], inverse = 1 / density;
  return {density, (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) * inverse,
          (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) * inverse};
}

static float equilibrium(const Flow &flow, int k) {
  const float along = 3 * (static_cast<float>(kDx[k]) * flow.ux + static_cast<float>(kDy[k]) * flow.uy);
  return kWeight[k] * flow.density * (1 - 1.5F * (flow.ux * flow.ux + flow.uy * flow.uy) + along * (1 + 0.5F * along));
}

/// The outermost cells keep the wind's values.
void blow(std::vector<Cell> &now, std::vector<Cell> &next, const std::vector<char> &solid, int w, int h, int steps,
          float rate) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        Cell arriving;
        for (int k = 0; k < kDirections; ++k)
          arriving.f[k] = now[(y - kDy[k]) * w + x - kDx[k]].f[k];
        const Flow flow = flowOf(arriving);
        for (int k = 0; k < kDirections; ++k)
          next[y * w + x].f[k] = solid[y * w + x] ? arriving.f[kOpposite[k]]
                                                  : arriving.f[k] + rate * (equilibrium(flow, k) - arriving.f[k]);
      }
    now.swap(next);
  }
}

/// A little off centre, so that its wake starts to swing.
static std::vector<char> cylinder(int w, int h) {
  std::vector<char> solid;
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      solid.push_back(std::hypot(x - h / 2, y - 0.52 * h) < h / 10.0 ? 1 : 0);
  return solid;
}

static std::vector<float> curlOf(const std::vector<Cell> &cells, const std::vector<char> &solid, int w, int h) {
  std::vector<float> curl(cells.size());
  for (int y = 1; y < h - 1; ++y)
    for (int i = y * w + 1; i < y * w + w - 1; ++i)
      if (!solid[i - 1] && !solid[i + 1] && !solid[i - w] && !solid[i + w])
        curl[i] = flowOf(cells[i + 1]).uy - flowOf(cells[i - 1]).uy - flowOf(cells[i + w]).ux + flowOf(cells[i - w]).ux;
  return curl;
}

int main(int argc, char **argv) try {
  const int h = argc > 2 ? std::stoi(argv[2]) : 60, steps = argc > 3 ? std::stoi(argv[3]) : 400;
  if (argc < 2 || argc > 4 || h < 10 || h > 8192 || steps < 0)
    throw std::runtime_error("usage: lbm OUTPUT [HEIGHT [STEPS]], with a height from 10 to 8192");
  const int w = 3 * h;
  Cell wind;
  for (int k = 0; k < kDirections; ++k)
    wind.f[k] = equilibrium({1, kWind, 0}, k);
  const std::vector<char> solid = cylinder(w, h);
  std::vector<Cell> cells(solid.size(), wind), spare = cells;

  const float diameter = static_cast<float>(h) / 5, viscosity = std::max(kWind * diameter / 150, 0.02F);
  blow(cells, spare, solid, w, h, steps, 1 / (3 * viscosity + 0.5F));
  std::printf("Speed behind the cylinder: %.2f of the wind's\n", flowOf(cells[h / 2 * w + 3 * h / 4]).ux / kWind);
  writePicture(paintField(curlOf(cells, solid, w, h), w, h, 4 * kWind / diameter), argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "lbm: %s\n", error.what());
  return 1;
}
