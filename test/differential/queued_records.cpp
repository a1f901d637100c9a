// Merged steps that read one member of records, while other rows come through a queue in shared memory.
// option: --tune=queue=3
// option: --layout=source
#include "testing.h"

#include <utility>

struct Material {
  float conductivity, density;
};

void conduct(float *u, float *v, const Material *materials, int w, int h) {
#pragma systole steps(2) // fused
  for (int t = 0; t < 5; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = materials[i].conductivity * (u[i - w] + u[i - 1] + u[i + 1] + u[i + w]) / 4;
      }
    std::swap(u, v);
  }
}

void smooth(const Material *materials, float *between, float *out, int n) {
#pragma systole mapping(systolic) // fused
  {
    for (int x = 1; x < n - 1; ++x)
      between[x] = materials[x - 1].density + materials[x + 1].density;
    for (int x = 2; x < n - 2; ++x)
      out[x] = between[x - 1] - between[x + 1];
  }
}

int main() {
  FOR_SIZES(w, h) {
    const int n = w * h;
    float *u = random_floats(n), *v = random_floats(n), *materials = random_floats(2 * n);
    conduct(u, v, reinterpret_cast<Material *>(materials), w, h);
    print_digest("u", u, n * sizeof *u), print_digest("v", v, n * sizeof *v);
    smooth(reinterpret_cast<Material *>(materials), u, v, n);
    REPORT(u, n), REPORT(v, n), free(materials);
  }
}
