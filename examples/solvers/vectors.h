// What Krylov solvers are made of, each as a loop of its own. A vector has a value for each cell of a cube.
#pragma once

static inline double dot(const double *a, const double *b, int side) {
  double sum = 0;
  for (int i = 0; i < side * side * side; ++i)
    sum += a[i] * b[i];
  return sum;
}

/// y = a x + b y
static inline void combine(double a, const double *x, double b, double *y, int side) {
  for (int i = 0; i < side * side * side; ++i)
    y[i] = a * x[i] + b * y[i];
}

/// y += a x
static inline void add(double a, const double *x, double *y, int side) {
  for (int i = 0; i < side * side * side; ++i)
    y[i] += a * x[i];
}

/// Diffusion, and convection by a wind along the diagonal, with zero beyond the faces. With no wind, this is Poisson's
/// equation.
static inline void apply(double wind, const double *u, double *v, int side) {
  for (int z = 0; z < side; ++z)
    for (int y = 0; y < side; ++y)
      for (int x = 0; x < side; ++x) {
        const int i = (z * side + y) * side + x;
        const double before = (x > 0 ? u[i - 1] : 0) + (y > 0 ? u[i - side] : 0) + (z > 0 ? u[i - side * side] : 0);
        const double after =
            (x < side - 1 ? u[i + 1] : 0) + (y < side - 1 ? u[i + side] : 0) + (z < side - 1 ? u[i + side * side] : 0);
        v[i] = 6 * u[i] - (1 + wind) * before - (1 - wind) * after;
      }
}
