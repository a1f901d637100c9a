// The solvers of loops/, as one would write them on cuBLAS: several vectors at once by gemv, and the scalars on the
// host.
#include "../loops/solvers.h"
#include "device.h"
#include "recurrences.h"

#include <cublas_v2.h>

#include <stdexcept>

// It is translated only along with a solver.
[[gnu::weak]] Operator3D<double> stencil_default;

namespace {

class Blas {
public:
  explicit Blas(int side) : n_(side * side * side) {}

  double dot(const double *a, const double *b) const {
    double sum = 0;
    require(cublasDdot(handle(), n_, a, 1, b, 1, &sum));
    return sum;
  }
  /// sums[i] = columns[i] . v
  void dots(const double *columns, int count, const double *v, double *sums) const {
    const double one = 1, none = 0;
    require(cublasDgemv(handle(), CUBLAS_OP_T, n_, count, &one, columns, n_, v, 1, &none, small(), 1));
    require(cublasGetVector(count, sizeof(double), small(), 1, sums, 1));
  }
  /// y = a * (sum of factors[i] * columns[i]) + b * y
  void gather(double a, const double *columns, int count, const double *factors, double b, double *y) const {
    if (count == 0)
      return;
    require(cublasSetVector(count, sizeof(double), factors, 1, small(), 1));
    require(cublasDgemv(handle(), CUBLAS_OP_N, n_, count, &a, columns, n_, small(), 1, &b, y, 1));
  }
  void add(double a, const double *x, double *y) const { require(cublasDaxpy(handle(), n_, &a, x, 1, y, 1)); }
  void combine(double a, const double *x, double b, double *y) const {
    require(cublasDgeam(handle(), CUBLAS_OP_N, CUBLAS_OP_N, n_, 1, &a, x, n_, &b, y, n_, y, n_));
  }

private:
  static void require(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw std::runtime_error(cublasGetStatusString(status));
  }
  static cublasHandle_t handle() {
    static cublasHandle_t handle = nullptr;
    if (!handle)
      require(cublasCreate(&handle));
    return handle;
  }
  static double *small() {
    static const Buffer<double> values(kShadows);
    return values.data();
  }

  int n_;
};

} // namespace

int cublasCg(double *x, double *r, double *work, int side, double wind, double tolerance, int mostIterations) {
  const Blas blas(side);
  double *p = work, *q = work + long{side} * side * side;
  double square = blas.dot(r, r), before = 1;
  int iteration = 0;
  for (; square > tolerance * tolerance && iteration < mostIterations; ++iteration) {
    blas.combine(1, r, square / before, p);
    stencil_default(wind, p, q, side);
    const double step = square / blas.dot(p, q);
    blas.add(step, p, x), blas.add(-step, q, r);
    before = square, square = blas.dot(r, r);
  }
  return iteration;
}

int cublasIdr(double *x, double *r, double *work, int side, double wind, double tolerance, int mostIterations) {
  constexpr int s = kShadows;
  const Blas blas(side);
  const long n = long{side} * side * side;
  double *shadows = work, *g = work + s * n, *u = g + s * n, *t = u + s * n;
  double columns[s][s] = {}, f[s], c[s], alpha[s], omega = 1;
  for (int i = 0; i < s; ++i)
    columns[i][i] = 1;
  int iteration = 0;
  do {
    blas.dots(shadows, s, r, f);
    for (int k = 0; k < s; ++k) {
      double *gk = g + k * n, *uk = u + k * n;
      for (int i = k; i < s; ++i) {
        c[i] = f[i];
        for (int j = k; j < i; ++j)
          c[i] -= columns[j][i] * c[j];
        c[i] /= columns[i][i];
      }
      blas.combine(omega, r, c[k], uk);
      blas.gather(-omega, gk, s - k, c + k, 1, uk);
      blas.gather(1, uk + n, s - k - 1, c + k + 1, 1, uk);
      stencil_default(wind, uk, gk, side);
      for (int i = 0; i < k; ++i) {
        alpha[i] = blas.dot(shadows + i * n, gk) / columns[i][i];
        blas.add(-alpha[i], g + i * n, gk);
      }
      blas.dots(shadows + k * n, s - k, gk, columns[k] + k);
      const double beta = f[k] / columns[k][k];
      blas.gather(-1, u, k, alpha, 1, uk);
      blas.add(-beta, gk, r), blas.add(beta, uk, x);
      for (int i = k + 1; i < s; ++i)
        f[i] -= beta * columns[k][i];
    }
    stencil_default(wind, r, t, side);
    omega = blas.dot(t, r) / blas.dot(t, t);
    blas.add(omega, r, x), blas.add(-omega, t, r);
  } while (blas.dot(r, r) > tolerance * tolerance && ++iteration < mostIterations);
  return iteration;
}
