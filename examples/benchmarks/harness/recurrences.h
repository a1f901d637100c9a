// The signatures of the recurrences and solvers in loops/.
#pragma once

#include <functional>

/// From an input to an output, which it may read too. It may give a scalar.
template <class T> struct Recurrence {
  std::function<double(const T *in, T *out, int w, int h)> run;
};

template <class T> using Reducing2D = T(const T *in, T *out, int w, int h);

template <class T> Recurrence<T> asRecurrence(Reducing2D<T> *f) { return {f}; }
template <class T> Recurrence<T> asRecurrence(void (*f)(const T *, T *, int, int)) {
  return {[f](const T *in, T *out, int w, int h) { return f(in, out, w, h), 0.0; }};
}

template <class T> using Krylov3D = int(T *x, T *r, T *work, int side, T wind, T tolerance, int mostIterations);

template <class T> using Operator3D = void(T wind, const T *u, T *v, int side);

struct Krylov {
  Krylov3D<double> *run;
};

inline Krylov asRecurrence(Krylov3D<double> *f) { return {f}; }

// Library code that does the same work.
double cubScanSeconds(const int *in, int *out, int count);
/// Each is built on cuBLAS, around the stencil of the translated `apply`.
Krylov3D<double> cublasCg, cublasIdr;
