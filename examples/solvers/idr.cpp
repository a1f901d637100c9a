// The small matrix m, and the systems that are solved with it, stay on the GPU with the vectors.
#include "solvers.h"
#include "vectors.h"

int idr(double *x, double *r, double *work, int side, double wind, double tolerance, int mostIterations) {
  constexpr int s = kShadows;
  const long vector = long{side} * side * side;
  const double *shadows = work;
  double *g = work + s * vector, *u = g + s * vector, *t = u + s * vector;
  double m[s][s] = {}, omega = 1, square = 0;
  for (int i = 0; i < s; ++i)
    m[i][i] = 1;
  int iteration = 0;
#pragma systole fp(reassociate)
  do {
    const long n = long{side} * side * side;
    double f[s];
    for (int i = 0; i < s; ++i)
      f[i] = dot(shadows + i * n, r, side);

    for (int k = 0; k < s; ++k) {
      double c[s], alpha[s];
      for (int i = k; i < s; ++i) {
        c[i] = f[i];
        for (int j = k; j < i; ++j)
          c[i] -= m[i][j] * c[j];
        c[i] /= m[i][i];
      }
      combine(omega, r, c[k], u + k * n, side);
      for (int i = k; i < s; ++i) {
        add(-omega * c[i], g + i * n, u + k * n, side);
        if (i > k)
          add(c[i], u + i * n, u + k * n, side);
      }
      apply(wind, u + k * n, g + k * n, side);

      for (int i = 0; i < k; ++i) {
        alpha[i] = dot(shadows + i * n, g + k * n, side) / m[i][i];
        add(-alpha[i], g + i * n, g + k * n, side);
      }
      for (int i = k; i < s; ++i)
        m[i][k] = dot(shadows + i * n, g + k * n, side);
      const double beta = f[k] / m[k][k];
      for (int i = 0; i < k; ++i)
        add(-alpha[i], u + i * n, u + k * n, side);
      add(-beta, g + k * n, r, side);
      add(beta, u + k * n, x, side);
      for (int i = k + 1; i < s; ++i)
        f[i] -= beta * m[i][k];
    }

    apply(wind, r, t, side);
    omega = dot(t, r, side) / dot(t, t, side);
    add(omega, r, x, side);
    add(-omega, t, r, side);
    square = dot(r, r, side);
  } while (++iteration < mostIterations && square > tolerance * tolerance);
  return iteration;
}
