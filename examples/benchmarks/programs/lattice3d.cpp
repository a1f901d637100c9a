// D3Q19 lattice Boltzmann: pull from periodic neighbours, bounce back from obstacles, and collide.
#include "program.h"

constexpr int Q = 19;
constexpr int cx[Q] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
constexpr int cy[Q] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
constexpr int cz[Q] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

void flow(float *f, float *next, const uint8_t *solid, int n, int steps, float omega) {
  const long cells = long(n) * n * n;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 0; z < n; ++z)
      for (int y = 0; y < n; ++y)
        for (int x = 0; x < n; ++x) {
          const int i = (z * n + y) * n + x;
          float in[Q], rho = 0, ux = 0, uy = 0, uz = 0;
          for (int q = 0; q < Q; ++q) {
            in[q] = f[q * cells + ((z - cz[q] + n) % n * n + (y - cy[q] + n) % n) * n + (x - cx[q] + n) % n];
            rho += in[q], ux += cx[q] * in[q], uy += cy[q] * in[q], uz += cz[q] * in[q];
          }
          ux /= rho, uy /= rho, uz /= rho;
          for (int q = 0; q < Q; ++q) {
            const float cu = 3 * (cx[q] * ux + cy[q] * uy + cz[q] * uz), weight = q == 0  ? 1.f / 3
                                                                                  : q < 7 ? 1.f / 18
                                                                                          : 1.f / 36;
            const float rest = weight * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy + uz * uz));
            next[q * cells + i] = solid[i] ? in[q == 0 ? 0 : q % 2 ? q + 1 : q - 1] : in[q] + omega * (rest - in[q]);
          }
        }
    std::swap(f, next);
  }
}

int main() {
  const int n = sized(256, 13), steps = sized(50, 3);
  const size_t cells = size_t(n) * n * n;
  float *f = field<float>(Q * cells, 0.05, 0.055), *next = field<float>(Q * cells);
  const uint8_t *solid = field<uint8_t>(cells, 0, 1.05);
  measure("lattice3d", double(cells) * steps, [&] { flow(f, next, solid, n, steps, 1.2f); });
}
