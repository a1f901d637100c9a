// The D2Q9 lattice Boltzmann method on an array of structs: pull, then collide towards equilibrium. The border is
// fixed.
#include <utility>

namespace {

constexpr int kDx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, kDy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr float kWeight[9] = {4.F / 9, 1.F / 9, 1.F / 9, 1.F / 9, 1.F / 9, 1.F / 36, 1.F / 36, 1.F / 36, 1.F / 36};

struct Cell {
  float f[9];
};

} // namespace

void lbm(float *first, float *second, int w, int h, int steps, float rate) {
  auto *now = reinterpret_cast<Cell *>(first), *next = reinterpret_cast<Cell *>(second);
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        float f[9];
        for (int k = 0; k < 9; ++k)
          f[k] = now[(y - kDy[k]) * w + x - kDx[k]].f[k];
        const float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
        const float ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density;
        const float uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density;
        for (int k = 0; k < 9; ++k) {
          const float along = 3 * (static_cast<float>(kDx[k]) * ux + static_cast<float>(kDy[k]) * uy);
          const float balanced = kWeight[k] * density * (1 - 1.5F * (ux * ux + uy * uy) + along * (1 + 0.5F * along));
          next[y * w + x].f[k] = f[k] + rate * (balanced - f[k]);
        }
      }
    std::swap(now, next);
  }
}
