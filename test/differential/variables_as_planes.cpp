// Variables, species and lattice directions as a short axis of one array, wherever the loop over them stands.
#include "testing.h"

#include <utility>

constexpr int kHalo = 2;

struct Mesh {
  int nx, nz;
  int at(int v, int z, int x) const { return (v * (nz + 2 * kHalo) + z + kHalo) * (nx + 2 * kHalo) + x + kHalo; }
  int face(int v, int z, int x) const { return (v * nz + z) * (nx + 1) + x; }
};

static void stage(const double *start, double *forcing, double *out, double *flux, Mesh m, double dt) {
  for (int v = 0; v < 2; ++v)
    for (int z = 0; z < m.nz; ++z) {
      forcing[m.at(v, z, -1)] = forcing[m.at(v, z, m.nx - 1)];
      forcing[m.at(v, z, m.nx)] = forcing[m.at(v, z, 0)];
    }
  for (int z = 0; z < m.nz; ++z)
    for (int x = 0; x <= m.nx; ++x)
      for (int v = 0; v < 2; ++v)
        flux[m.face(v, z, x)] = forcing[m.at(v, z, x - 1)] + 0.5 * forcing[m.at(1 - v, z, x)];
  for (int v = 0; v < 2; ++v)
    for (int z = 0; z < m.nz; ++z)
      for (int x = 0; x < m.nx; ++x)
        out[m.at(v, z, x)] = start[m.at(v, z, x)] - dt * (flux[m.face(v, z, x + 1)] - flux[m.face(v, z, x)]);
}

void two_stages(double *state, double *trial, double *flux, Mesh m, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    stage(state, state, trial, flux, m, 0.05);
    stage(state, trial, state, flux, m, 0.1);
  }
}

// The planes are any distance apart, a sum runs over them, and each has ghost rows.
void species(float *c, float *next, int w, int h, long plane, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int s = 0; s < 3; ++s)
      for (int x = 0; x < w; ++x)
        c[s * plane + x] = c[s * plane + w + x], c[s * plane + (h - 1) * w + x] = c[s * plane + (h - 2) * w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int s = 0; s < 3; ++s)
        for (int x = 1; x < w - 1; ++x) {
          float total = 0;
          for (int other = 0; other < 3; ++other)
            total += c[other * plane + y * w + x];
          const float *own = c + s * plane + y * w + x;
          next[s * plane + y * w + x] = 0.2f * (own[-1] + own[1] + own[-w] + own[w]) + 0.01f * (s + 1) * total;
        }
    std::swap(c, next);
  }
}

// Each direction is stored to a neighbour of its own.
void pushed(float *f, float *g, int w, int h, int steps) {
  static const int cx[5] = {0, 1, -1, 0, 0}, cy[5] = {0, 0, 0, 1, -1};
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        float density = 0;
        for (int q = 0; q < 5; ++q)
          density += f[(q * h + y) * w + x];
        for (int q = 0; q < 5; ++q)
          g[(q * h + y + cy[q]) * w + x + cx[q]] = 0.5f * f[(q * h + y) * w + x] + 0.1f * density;
      }
    std::swap(f, g);
  }
}

constexpr int kRows = 40, kColumns = 150;

// Time levels outside the variables, in an array of constant size.
void levels_of_variables(float (&u)[2][2][kRows][kColumns], int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t)
    for (int v = 0; v < 2; ++v)
      for (int y = 1; y < kRows - 1; ++y)
        for (int x = 1; x < kColumns - 1; ++x)
          u[(t + 1) % 2][v][y][x] = 0.4f * (u[t % 2][v][y - 1][x] + u[t % 2][1 - v][y][x + 1]);
}

// The loops use a corner of it.
void part_of_an_array(float (&u)[2][2][kRows + 10][kColumns], int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t)
    for (int half = 0; half < 2; ++half)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          for (int v = 0; v < 2; ++v)
            u[1 - half][v][y][x] = 0.4f * (u[half][v][y + 1][x] + u[half][1 - v][y][x - 1]);
}

// Each plane needs the one before.
void chained(float *p, int n, int apart) {
#pragma systole
  for (int v = 0; v < 3; ++v)
    for (int i = 1; i < n - 1; ++i)
      p[(v + 1) * apart + i] = 0.5f * p[v * apart + i] + 1;
}

// The second plane may lie anywhere.
void overlapping(float *p, float *q, int n, int apart) {
#pragma systole // fused
  {
    for (int i = 0; i < n; ++i)
      p[i] = 2 * q[i];
    for (int i = 0; i < n; ++i)
      p[apart + i] += 1;
    for (int i = 1; i < n; ++i)
      q[n + i] = p[i - 1] + p[apart + i];
  }
}
void scaled(const float *in, float *mid, float *out, int n) {
#pragma systole
  {
    for (int v = 0; v < 2; ++v)
      for (int i = 0; i < n; ++i)
        mid[v * n + i] = 2 * in[v * n + i];
    for (int v = 0; v < 2; ++v)
      for (int i = 1; i < n; ++i)
        out[v * n + i] = mid[v * n + i] + mid[(1 - v) * n + i - 1];
  }
}

int main() {
  for (const auto &[w, h] : {std::pair(3, 3), {17, 5}, {200, 45}}) {
    const Mesh m = {w, h};
    const int cells = m.at(2, -kHalo, -kHalo), faces = m.face(2, 0, 0);
    double *state = random_doubles(cells), *trial = random_doubles(cells), *flux = random_doubles(faces);
    two_stages(state, trial, flux, m, 6);
    REPORT(state, cells), REPORT(trial, cells), REPORT(flux, faces);

    float *a = random_floats(5 * w * h), *b = random_floats(5 * w * h);
    species(a, b, w, h, w * h, 5), species(a, b, w, h, w * h + 7, 4);
    print_digest("species", a, 5 * w * h * sizeof *a);
    pushed(a, b, w, h, 5);
    print_digest("pushed", a, 5 * w * h * sizeof *a);
    chained(a, w * h, w * h), chained(a, w * h, w * h - 1);
    scaled(a, b, a + 2 * w * h, w * h), overlapping(a, b, w * h, w * h), overlapping(a, b, w * h, 1);
    REPORT(a, 5 * w * h), REPORT(b, 5 * w * h);
  }
  float *u = random_floats(4 * kRows * kColumns);
  levels_of_variables(*reinterpret_cast<float (*)[2][2][kRows][kColumns]>(u), 8);
  REPORT(u, 4 * kRows * kColumns);
  u = random_floats(4 * (kRows + 10) * kColumns);
  part_of_an_array(*reinterpret_cast<float (*)[2][2][kRows + 10][kColumns]>(u), 140, 47, 5);
  REPORT(u, 4 * (kRows + 10) * kColumns);
}
