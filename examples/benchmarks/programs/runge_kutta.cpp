// Advection by a three-stage Runge-Kutta scheme on one array of four variables, with a halo, fluxes and tendencies in
// each stage.
#include "program.h"

constexpr int kVariables = 4, kHalo = 2;

struct Grid {
  int nx, nz;
  int at(int v, int z, int x) const { return (v * (nz + 2 * kHalo) + z + kHalo) * (nx + 2 * kHalo) + x + kHalo; }
  int face(int v, int z, int x) const { return (v * nz + z) * (nx + 1) + x; }
};

static void stage(const double *start, double *forcing, double *out, double *flux, Grid g, double dt) {
  for (int v = 0; v < kVariables; ++v)
    for (int z = 0; z < g.nz; ++z)
      for (int k = 0; k < kHalo; ++k)
        forcing[g.at(v, z, k - kHalo)] = forcing[g.at(v, z, g.nx - kHalo + k)],
                               forcing[g.at(v, z, g.nx + k)] = forcing[g.at(v, z, k)];
  for (int z = 0; z < g.nz; ++z)
    for (int x = 0; x <= g.nx; ++x) {
      double value[kVariables], third[kVariables];
      for (int v = 0; v < kVariables; ++v) {
        const double *s = forcing + g.at(v, z, x - kHalo);
        value[v] = (7 * (s[1] + s[2]) - s[0] - s[3]) * (1.0 / 12), third[v] = 3 * (s[1] - s[2]) + s[3] - s[0];
      }
      const double speed = value[1] / value[0];
      for (int v = 0; v < kVariables; ++v)
        flux[g.face(v, z, x)] = speed * value[v] + (v == 1 ? value[3] : 0) + 0.05 * third[v];
    }
  for (int v = 0; v < kVariables; ++v)
    for (int z = 0; z < g.nz; ++z)
      for (int x = 0; x < g.nx; ++x)
        out[g.at(v, z, x)] = start[g.at(v, z, x)] - dt * (flux[g.face(v, z, x + 1)] - flux[g.face(v, z, x)]);
}

void advect(double *state, double *trial, double *flux, Grid g, int steps, double dt) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    stage(state, state, trial, flux, g, dt / 3);
    stage(state, trial, trial, flux, g, dt / 2);
    stage(state, trial, state, flux, g, dt);
  }
}

int main() {
  const Grid g{sized(4096, 90), sized(2048, 11)};
  const int steps = sized(50, 3), cells = g.at(kVariables, -kHalo, -kHalo);
  double *state = field<double>(cells, 1, 1.1), *trial = field<double>(cells, 1, 1.1),
         *flux = field<double>(g.face(kVariables, 0, 0));
  measure("runge-kutta", double(g.nx) * g.nz * steps, [&] { advect(state, trial, flux, g, steps, 0.1); });
}
