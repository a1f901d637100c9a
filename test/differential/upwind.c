// The data chooses the neighbour.
#include "testing.h"

void advect(const double *speed, const double *q, double *flux, int nx, int ny) {
#pragma systole
  for (int j = 0; j < ny; j++)
    for (int i = 1; i < nx - 1; i++) {
      int donor = speed[j * nx + i] > 0.5 ? i - 1 : i + 1;
      flux[j * (nx + 1) + i] = speed[j * nx + i] * q[j * nx + donor];
    }
}

int main(void) {
  FOR_SIZES(w, h) {
    double *speed = random_doubles(w * h), *q = random_doubles(w * h), *flux = random_doubles((w + 1) * h);
    advect(speed, q, flux, w, h);
    free(speed), free(q), REPORT(flux, (w + 1) * h);
  }
}
