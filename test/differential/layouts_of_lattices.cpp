// Lattices of structs in time loops, whose layout the cost model chooses, in host and in device memory.
#include "device_memory.h"
#include "testing.h"

#include <array>
#include <utility>

constexpr int kDx[5] = {0, 1, 0, -1, 0}, kDy[5] = {0, 0, 1, 0, -1}, kOpposite[5] = {0, 3, 4, 1, 2};

struct Site {
  float f[5];
};

// The data decides which member is read. On a torus, all that it can lead to is written as well.
void bounce(Site *now, Site *next, const uint8_t *wall, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int k = 0; k < 5; ++k) {
          const int from = (y - kDy[k] + h) % h * w + (x - kDx[k] + w) % w;
          next[y * w + x].f[k] = wall[from] > 200 ? now[y * w + x].f[kOpposite[k]] : now[from].f[k];
        }
    std::swap(now, next);
  }
}

struct Spectrum {
  float bin[19];
};

// The loops over the members are too long to be written out in the source's layout.
void spread(Spectrum *now, Spectrum *next, int n, int steps) {
#pragma systole layout(soa) steps(1)
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n; ++i) {
      float total = 0;
      for (const float bin : now[i].bin)
        total += bin;
      for (int k = 0; k < 19; ++k)
        next[i].bin[k] = 0.5F * now[i - 1].bin[k] + 0.02F * total;
    }
    std::swap(now, next);
  }
}

int main() {
  for (const auto &[w, h, steps] : {std::array{1, 1, 40}, {33, 9, 1}, {33, 9, 41}, {70, 5, 40}}) {
    const int n = w * h;
    auto *now = reinterpret_cast<Site *>(random_floats(5 * n)), *next = reinterpret_cast<Site *>(random_floats(5 * n));
    uint8_t *wall = random_bytes(n);
    bounce(now, next, wall, w, h, steps);
    Site *onDevice = upload(now, n);
    bounce(onDevice, next, wall, w, h, steps);
    download(now, onDevice, n);
    free(wall), REPORT(now, n), REPORT(next, n);

    auto *a = reinterpret_cast<Spectrum *>(random_floats(19 * n)),
         *b = reinterpret_cast<Spectrum *>(random_floats(19 * n));
    spread(a, b, n, steps % 4 + 1);
    REPORT(a, n), REPORT(b, n);
  }
}
