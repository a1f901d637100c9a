// Walls and ghost layers share launches, in whatever order their corners need.
// max-launches: 60
// max-fallbacks: 1
#include "testing.h"

static void mirror(double *f, int w, int h, int depth, double sign) {
  for (int k = 0; k < depth; ++k)
    for (int x = 2; x < w - 2; ++x)
      f[(1 - k) * w + x] = sign * f[(2 + k) * w + x];
  for (int k = 0; k < depth; ++k)
    for (int x = 2; x < w - 2; ++x)
      f[(h - 2 + k) * w + x] = sign * f[(h - 3 - k) * w + x];
  for (int y = 0; y < h; ++y)
    for (int k = 0; k < depth; ++k)
      f[y * w + 1 - k] = f[y * w + 2 + k];
  for (int y = 0; y < h; ++y)
    for (int k = 0; k < depth; ++k)
      f[y * w + w - 2 + k] = f[y * w + w - 3 - k];
}

// The depth, and which fields have walls, are known only at the call.
void chosen(double *mass, double *heat, double *push, const int wanted[3], int w, int h, int depth) {
  const int hasMass = wanted[0], hasHeat = wanted[1], hasPush = wanted[2];
#pragma systole
  {
    if (hasMass)
      mirror(mass, w, h, depth, 1);
    if (hasHeat)
      mirror(heat, w, h, depth, 1);
    if (hasPush)
      mirror(push, w, h, depth, -1);
  }
}

// Six periodic faces, then a corner and a line of receivers, in a time loop whose steps stay apart.
void torus(float *a, float *b, float *traces, size_t n, int steps) {
#define AT(z, y, x) (((z) * n + (y)) * n + (x))
#pragma systole steps(1)
  for (int t = 0; t < steps; ++t) {
    for (size_t y = 1; y < n - 1; ++y)
      for (size_t x = 1; x < n - 1; ++x)
        a[AT(0, y, x)] = a[AT(n - 2, y, x)];
    for (size_t y = 1; y < n - 1; ++y)
      for (size_t x = 1; x < n - 1; ++x)
        a[AT(n - 1, y, x)] = a[AT(1, y, x)];
    for (size_t z = 0; z < n; ++z)
      for (size_t x = 1; x < n - 1; ++x)
        a[AT(z, 0, x)] = a[AT(z, n - 2, x)], a[AT(z, n - 1, x)] = a[AT(z, 1, x)];
    for (size_t z = 0; z < n; ++z)
      for (size_t y = 0; y < n; ++y)
        a[AT(z, y, 0)] = a[AT(z, y, n - 2)];
    for (size_t z = 0; z < n; ++z)
      for (size_t y = 0; y < n; ++y)
        a[AT(z, y, n - 1)] = a[AT(z, y, 1)];
    for (size_t z = 1; z < n - 1; ++z)
      for (size_t y = 1; y < n - 1; ++y)
        for (size_t x = 1; x < n - 1; ++x)
          b[AT(z, y, x)] = a[AT(z - 1, y - 1, x - 1)] - a[AT(z + 1, y + 1, x + 1)] + a[AT(z, y - 1, x + 1)];
    b[AT(1, 1, 1 + t % 2)] += 1;
    for (size_t r = 0; r < n; ++r)
      traces[t * n + r] = b[AT(1 + t % 2, 1, r)];
    float *held = a;
    a = b, b = held;
  }
}

// Periodic ghost layers of any depth, in padded rows of interleaved channels.
void layers(float *f, int w, int h, int d, int pitch, int depth) {
#pragma systole
  {
    for (int z = 0; z < d; ++z)
      for (int y = 0; y < h; ++y)
        for (int k = 0; k < depth; ++k) {
          f[3 * ((z * h + y) * pitch + 1 - k)] = f[3 * ((z * h + y) * pitch + w - 3 - k)];
          f[3 * ((z * h + y) * pitch + w - 2 + k)] = f[3 * ((z * h + y) * pitch + 2 + k)];
        }
    for (int z = 0; z < d; ++z)
      for (int k = 0; k < 2; ++k)
        for (int x = 0; x < w; ++x)
          f[3 * ((z * h + h - 2 + k) * pitch + x)] = f[3 * ((z * h + 2 + k) * pitch + x)];
  }
}

struct Cell {
  float height;
  short flags;
};

// In a grid of two or three rows, each wall reads what the one before has stored. The last is not a box.
void narrow(struct Cell *cells, float *edge, int w, int h) {
#pragma systole
  {
    for (int x = 0; x < w; ++x)
      cells[x].height = cells[w + x].height + 1, cells[x].flags = 1;
    for (int x = 0; x < w; ++x)
      cells[(h - 1) * w + x].height = 2 * cells[(h - 2) * w + x].height;
    for (int y = h - 1; y >= 0; --y)
      cells[y * w + w - 1].flags += 2;
    for (int x = 0; x < w; ++x)
      edge[x] = cells[(x + 1) % w].height + cells[(h - 1) * w + x].flags;
  }
}

int main(void) {
  const int sizes[][2] = {{8, 8}, {7, 6}, {300, 9}, {9, 140}};
  for (int s = 0; s < (int)COUNT(sizes); ++s) {
    const int w = sizes[s][0], h = sizes[s][1], wanted[] = {1, s != 2, s != 0};
    double *mass = random_doubles(w * h), *heat = random_doubles(w * h), *push = random_doubles(w * h);
    chosen(mass, heat, push, wanted, w, h, 2 - s / 3);
    REPORT(mass, w * h), REPORT(heat, w * h), REPORT(push, w * h);
  }
  for (size_t n = 4; n < 20; n += 13) {
    float *a = random_floats(n * n * n), *b = random_floats(n * n * n), *traces = random_floats(3 * n);
    torus(a, b, traces, n, 3);
    REPORT(a, n * n * n), REPORT(b, n * n * n), REPORT(traces, 3 * n);
  }
  for (int depth = 1; depth <= 2; ++depth) {
    float *f = random_floats(3 * 11 * 7 * 5);
    layers(f, 9, 7, 5, 11, depth);
    if (depth == 2)
      layers(f, 9, 7, 5, 6, depth); // Each row's last ghost is an inner cell of the next.
    REPORT(f, 3 * 11 * 7 * 5);
  }
  for (int h = 2; h < 6; ++h) {
    const int w = 150;
    struct Cell *cells = (struct Cell *)random_floats(2 * w * h);
    float *edge = random_floats(w);
    narrow(cells, edge, w, h);
    REPORT(cells, w * h), REPORT(edge, w);
  }
}
