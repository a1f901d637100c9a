// Runs loops over grids of one, two or three dimensions, and prints all that they may have written.
#pragma once

#include <initializer_list>

#include "testing.h"

struct Extent {
  int w, h, d, steps;
};

/// `k` has as many elements as the grid.
using GridLoop = void(float *u, float *v, float *k, int w, int h, int d, int steps);

inline void reportLoops(std::initializer_list<GridLoop *> loops, std::initializer_list<Extent> extents) {
  int number = 0;
  for (GridLoop *loop : loops) {
    ++number;
    for (const auto &[w, h, d, steps] : extents) {
      const int n = w * h * d;
      float *u = random_floats(n), *v = random_floats(n), *k = random_floats(n);
      loop(u, v, k, w, h, d, steps);
      printf("loop %d, %d x %d x %d, %d steps: ", number, w, h, d, steps);
      REPORT(u, n), REPORT(v, n), REPORT(k, n);
    }
  }
}
