// Yee's scheme in 3D: six staggered fields updated in place, in a medium that varies.
#include "program.h"

struct Vector {
  float *x, *y, *z;
};

void propagate(Vector e, Vector h, const float *medium, int n, int steps, float rate) {
  const int sy = n, sz = n * n;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 0; z < n - 1; ++z)
      for (int y = 0; y < n - 1; ++y)
        for (int x = 0; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          h.x[i] -= rate * (e.z[i + sy] - e.z[i] - e.y[i + sz] + e.y[i]);
          h.y[i] -= rate * (e.x[i + sz] - e.x[i] - e.z[i + 1] + e.z[i]);
          h.z[i] -= rate * (e.y[i + 1] - e.y[i] - e.x[i + sy] + e.x[i]);
        }
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          e.x[i] += medium[i] * (h.z[i] - h.z[i - sy] - h.y[i] + h.y[i - sz]);
          e.y[i] += medium[i] * (h.x[i] - h.x[i - sz] - h.z[i] + h.z[i - 1]);
          e.z[i] += medium[i] * (h.y[i] - h.y[i - 1] - h.x[i] + h.x[i - sy]);
        }
  }
}

int main() {
  const int n = sized(384, 21), steps = sized(60, 5);
  const size_t cells = size_t(n) * n * n;
  const auto vector = [&] { return Vector{field<float>(cells), field<float>(cells), field<float>(cells)}; };
  const Vector e = vector(), h = vector();
  const float *medium = field<float>(cells, 0.3, 0.5);
  measure("maxwell3d", std::pow(n - 1, 3) * steps, [&] { propagate(e, h, medium, n, steps, 0.5f); });
}
