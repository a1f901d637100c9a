// The solvers' operator on its own, for their counterparts that are built on cuBLAS.
#include "vectors.h"

void stencil(double wind, const double *u, double *v, int side) {
#pragma systole
  apply(wind, u, v, side);
}
