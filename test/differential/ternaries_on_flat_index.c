// A 3D border rule written on the already flattened index, with scalars declared above the nest.
// mapping: systolic
#include "testing.h"

float ambient = 0.8f;

void diffuse(const float *heat, const float *source, float *next, int nx, int ny, int nz, float k) {
  int x, y, z, here, t, b;
  float sides;
#pragma systole
#pragma omp parallel for private(x, y, here, t, b, sides)
  for (z = 0; z < nz; z++)
    for (y = 0; y < ny; y++)
      for (x = 0; x < nx; x++) {
        here = (z * ny + y) * nx + x;
        t = z + 1 == nz ? here : here + nx * ny;
        b = z ? here - nx * ny : here;
        sides = heat[x > 0 ? here - 1 : here] + heat[x < nx - 1 ? here + 1 : here];
        sides += heat[y == 0 ? here : here - nx] + heat[y == ny - 1 ? here : here + nx];
        next[here] = heat[here] + k * (sides + heat[t] + heat[b] - 6 * heat[here]) + source[here] * ambient;
      }
}

int main(void) {
  FOR_SIZES(w, h) {
    int d = 1 + w % 7, n = w * h * d;
    float *heat = random_floats(n), *source = random_floats(n), *next = random_floats(n);
    ambient += 0.01f;
    diffuse(heat, source, next, w, h, d, 0.1f);
    free(heat), free(source), REPORT(next, n);
  }
}
