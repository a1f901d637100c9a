// A copy or a norm over all w * h cells at once does not keep steps from merging.
// option: --mapping=systolic
#include "testing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

static void sweep(const double *u, double *v, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      v[y * w + x] = 0.25 * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
}

static void by_memcpy(double *u, double *v, int w, int h, int, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    std::memcpy(u, v, sizeof(double) * w * h);
  }
}

static void by_copy_of_inner_rows(double *u, double *v, int w, int h, int, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    for (int i = w; i < (h - 1) * w; ++i)
      u[i] = v[i];
  }
}

// The count is that of the grid in some calls, and not in others.
static void with_a_count(double *u, double *v, int w, int h, int count, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    double change = 0;
    for (int i = 0; i < count; ++i) {
      change = std::max(change, std::fabs(v[i] - u[i]) * (i % 3));
      u[i] = v[i];
    }
    printf("%a\n", change);
  }
}

static void in_a_pipeline(double *u, double *v, int w, int h, int, int) {
  std::vector<double> squares(static_cast<size_t>(w) * h);
  double *between = squares.data();
#pragma systole scratch(between) // fused
  {
    for (size_t i = 0; i < static_cast<size_t>(w) * h; ++i)
      between[i] = u[i] * u[i];
    sweep(between, v, w, h);
  }
}

struct Cell {
  double depth, flow;
};
using Cells = std::vector<Cell>;

static void sweep(const Cells &u, Cells &v, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      v[y * w + x] = {u[y * w + x - 1].flow - u[(y + 1) * w + x].depth, 0.5 * u[(y - 1) * w + x + 1].flow};
}

static void assigns_structs(Cells &u, Cells &v, int w, int h, int steps) {
#pragma systole layout(soa) // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    u = v;
  }
}

static void copies_their_bytes(Cells &u, Cells &v, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    std::memcpy(u.data(), v.data(), sizeof(Cell) * w * h);
  }
}

int main() {
  for (const auto solve : {assigns_structs, copies_their_bytes})
    for (const auto [w, h, spare] : {std::array{131, 50, 0}, {70, 41, 5}, {2, 9, 0}}) {
      Cells u(w * h + spare), v = u;
      std::ranges::generate(u, [] { return Cell{next_random() % 9 * 1.0, next_random() % 7 * 1.0}; });
      solve(u, v, w, h, 13);
      print_digest("u", u.data(), u.size() * sizeof u[0]), print_digest("v", v.data(), v.size() * sizeof v[0]);
    }
  for (const auto solve : {by_memcpy, by_copy_of_inner_rows, with_a_count, in_a_pipeline})
    for (const auto [w, h, missing] : {std::array{131, 50, 0}, {70, 41, 5}, {3, 3, 0}, {2, 9, 0}}) {
      double *u = random_doubles(w * h), *v = random_doubles(w * h);
      solve(u, v, w, h, w * h - missing, 13);
      REPORT(u, w * h), REPORT(v, w * h);
    }
}
