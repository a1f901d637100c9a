// Each solver improves x until the residual r = b - A x, which the caller supplies, has a norm of at most `tolerance`.
// It gives the number of its iterations. `work` holds more vectors, which start as zero unless the solver says so.
#pragma once

using Solver = int(double *x, double *r, double *work, int side, double wind, double tolerance, int mostIterations);

/// Conjugate gradients, for no wind.
Solver cg;
constexpr int kCgVectors = 2;

/// IDR(s), after van Gijzen and Sonneveld (2011). The first s vectors of `work` must be random. An iteration applies
/// the operator s + 1 times.
Solver idr;
constexpr int kShadows = 4, kIdrVectors = 3 * kShadows + 1;
