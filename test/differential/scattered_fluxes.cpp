// Loops over faces, which add each flux to the cells on both sides.
// max-fallbacks: 1
#include "testing.h"

#include <utility>

void line(const float *u, float *du, int w, int h) {
#pragma systole
  for (int i = 0; i < w * h - 1; ++i) {
    const float flux = 0.5f * (u[i] * u[i] + u[i + 1] * u[i + 1]) - (u[i + 1] - u[i]);
    du[i] -= flux;
    du[i + 1] += flux;
  }
}

void bothWays(const float *u, float *du, int w, int h) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h - 1; ++y)
    for (int x = 0; x < w - 1; ++x) {
      const int i = y * w + x;
      const float east = u[i] - u[i + 1], south = u[i] * u[i + w];
      du[i] -= east, du[i + 1] += east;
      du[i] -= south, du[i + w] += south;
    }
}

// The outermost faces have a cell on one side only. The updates do not commute, and the data masks some.
void guarded(const float *u, float *du, int w, int h) {
#pragma systole
  for (int y = h - 1; y >= 0; --y)
    for (int x = w; x >= 0; --x) {
      const float flux = (x > 0 ? u[y * w + x - 1] : 0) - (x < w ? u[y * w + x] : 0);
      if (x > 0)
        du[y * w + x - 1] = 0.5f * du[y * w + x - 1] - flux;
      if (x < w && flux > -0.25f)
        du[y * w + x] = 0.25f * du[y * w + x] + flux;
    }
}

struct State {
  double mass, momentum;
};

void records(const State *q, State *dq, double *kept, size_t n) {
#pragma systole
  for (size_t i = 1; i < n; ++i) {
    const double mass = q[i - 1].momentum + q[i].momentum, momentum = q[i - 1].mass * q[i].mass;
    kept[i - 1] = mass;
    dq[i - 1].mass -= mass, dq[i - 1].momentum -= momentum;
    dq[i].mass += mass, dq[i].momentum += momentum;
  }
}

// With too small a distance, the planes overlap.
void planes(const float *u, float *du, int n, int distance) {
#pragma systole
  for (int i = 0; i < n - 1; ++i) {
    const float flux = u[i] - u[i + 1];
    du[i] -= flux, du[i + 1] += flux;
    du[distance + i] -= flux * flux, du[distance + i + 1] += flux * flux;
  }
}

void diffuse(float *u, float *v, int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = u[y * w + x];
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x) {
        const float flux = 0.2f * (u[y * w + x - 1] - u[y * w + x]);
        v[y * w + x - 1] -= flux, v[y * w + x] += flux;
      }
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const float flux = 0.2f * (u[(y - 1) * w + x] - u[y * w + x]);
        v[(y - 1) * w + x] -= flux, v[y * w + x] += flux;
      }
    std::swap(u, v);
  }
}

// On a thin grid the faces' nest is empty, so `heat` is not on the device when the rim runs.
void leak(float *u, float *du, float *heat, int w, int h, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2; x < w - 1; ++x) {
        const float flux = 0.125f * u[y * w + x];
        du[y * w + x] -= flux, du[(y - 1) * w + x] += flux, heat[(y + 1) * w + x] += flux;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        u[y * w + x] += du[y * w + x] / 64;
  }
}

// Its walls are a few cells apart in memory, and are not the two sides of a face.
void walls(const float *, float *u, int w, int h, unsigned first) {
#pragma systole
  for (unsigned at = first; at < 2; ++at)
    for (long layer = at, y = 0; y < h; ++y)
      u[y * w + layer] = 1, u[y * w + w - 2 + layer] = 1;
}

int main() {
  REPORT_FILTER_FROM(4, walls, random_floats, 1U);
  REPORT_FILTER(line, random_floats);
  REPORT_FILTER(bothWays, random_floats);
  REPORT_FILTER(guarded, random_floats);
  for (const size_t n : {1, 2, 900}) {
    double *q = random_doubles(2 * n), *dq = random_doubles(2 * n), *kept = random_doubles(n - 1);
    records(reinterpret_cast<State *>(q), reinterpret_cast<State *>(dq), kept, n);
    REPORT(dq, 2 * n), REPORT(kept, n - 1), free(q);
  }
  for (const int distance : {500, 499}) {
    float *u = random_floats(500), *du = random_floats(1000);
    planes(u, du, 500, distance);
    REPORT(du, 1000), free(u);
  }
  FOR_SIZES(w, h) {
    float *u = random_floats(w * h), *v = random_floats(w * h);
    float *heat = random_floats(w * h);
    diffuse(u, v, w, h, 7), leak(u, v, heat, w, h, 5);
    REPORT(u, w * h), REPORT(v, w * h), REPORT(heat, w * h);
  }
}
