// Shallow water by Lax-Friedrichs: fluxes, an update of three fields, and reflecting walls.
#include "program.h"

struct State {
  float *h, *hu, *hv;
};

void flood(State a, State b, int n, int steps, float ratio) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int k = 1; k < n - 1; ++k) {
      a.h[k * n] = a.h[k * n + 1], a.hu[k * n] = -a.hu[k * n + 1], a.hv[k * n] = a.hv[k * n + 1];
      a.h[k * n + n - 1] = a.h[k * n + n - 2], a.hu[k * n + n - 1] = -a.hu[k * n + n - 2],
                      a.hv[k * n + n - 1] = a.hv[k * n + n - 2];
      a.h[k] = a.h[n + k], a.hu[k] = a.hu[n + k], a.hv[k] = -a.hv[n + k];
      a.h[(n - 1) * n + k] = a.h[(n - 2) * n + k], a.hu[(n - 1) * n + k] = a.hu[(n - 2) * n + k],
                        a.hv[(n - 1) * n + k] = -a.hv[(n - 2) * n + k];
    }
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        const int i = y * n + x;
        const auto mean = [&](const float *f) { return 0.25f * (f[i - 1] + f[i + 1] + f[i - n] + f[i + n]); };
        const auto along = [&](const float *q, int k) { return q[k] * q[k] / a.h[k] + 4.9f * a.h[k] * a.h[k]; };
        const auto across = [&](int k) { return a.hu[k] * a.hv[k] / a.h[k]; };
        b.h[i] = mean(a.h) - ratio * (a.hu[i + 1] - a.hu[i - 1] + a.hv[i + n] - a.hv[i - n]);
        b.hu[i] = mean(a.hu) - ratio * (along(a.hu, i + 1) - along(a.hu, i - 1) + across(i + n) - across(i - n));
        b.hv[i] = mean(a.hv) - ratio * (across(i + 1) - across(i - 1) + along(a.hv, i + n) - along(a.hv, i - n));
      }
    std::swap(a, b);
  }
}

int main() {
  const int n = sized(4098, 135), steps = sized(300, 9);
  const auto state = [&] {
    return State{field<float>(n * n, 1, 1.2), field<float>(n * n, -0.1, 0.1), field<float>(n * n, -0.1, 0.1)};
  };
  const State a = state(), b = state();
  measure("shallow-water", double(n - 2) * (n - 2) * steps, [&] { flood(a, b, n, steps, 0.02f); });
}
