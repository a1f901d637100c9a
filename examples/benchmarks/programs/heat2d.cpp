// The plainest time loop, at the sizes that users have: small, odd, and with ghost cells around a round interior.
#include "program.h"

void heat(float *u, float *v, int w, int h, int steps, float rate) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        v[i] = u[i] + rate * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w] - 4 * u[i]);
      }
    std::swap(u, v);
  }
}

void run(const char *name, int w, int h, int steps) {
  float *u = field<float>(size_t(w) * h), *v = field<float>(size_t(w) * h);
  measure(name, double(w - 2) * (h - 2) * steps, [&] { heat(u, v, w, h, steps, 0.2f); });
}

int main() {
  run("heat2d-8194", sized(8194, 258), sized(8194, 34), sized(500, 21));
  run("heat2d-4001", sized(4001, 131), sized(3001, 41), sized(1000, 18));
  run("heat2d-1026", sized(1026, 66), sized(1026, 66), sized(5000, 17));
  run("heat2d-258", sized(258, 18), sized(258, 18), sized(20000, 40));
}
