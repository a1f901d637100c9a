// Systole makes three passes over memory of each iteration's six loops, and only the norm leaves the GPU.
#include "solvers.h"
#include "vectors.h"

int cg(double *x, double *r, double *work, int side, double wind, double tolerance, int mostIterations) {
  double *p = work, *q = work + long{side} * side * side;
  double square = 0, before = 1;
  int iteration = 0;
#pragma systole fp(reassociate)
  {
    square = dot(r, r, side);
    while (square > tolerance * tolerance && iteration < mostIterations) {
      combine(1, r, square / before, p, side);
      apply(wind, p, q, side);
      const double step = square / dot(p, q, side);
      add(step, p, x, side);
      add(-step, q, r, side);
      before = square;
      square = dot(r, r, side);
      ++iteration;
    }
  }
  return iteration;
}
