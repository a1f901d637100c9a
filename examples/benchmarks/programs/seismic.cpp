// A seismic shot: an eighth-order acoustic step with a sponge, sources scattered into the grid, and a line of
// receivers.
#include "program.h"

void shoot(float *now, float *old, const float *speed, const float *damp, int n, int steps, const float *wavelet,
           int source, float *traces, int receivers) {
  const float c[5] = {-2.8472222f, 1.6f, -0.2f, 0.025396826f, -0.0017857143f};
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 4; z < n - 4; ++z)
      for (int y = 4; y < n - 4; ++y)
        for (int x = 4; x < n - 4; ++x) {
          const int i = (z * n + y) * n + x;
          float lap = 3 * c[0] * now[i];
          for (int d = 1; d <= 4; ++d)
            lap += c[d] * (now[i - d] + now[i + d] + now[i - d * n] + now[i + d * n] + now[i - d * n * n] +
                           now[i + d * n * n]);
          old[i] = damp[i] * (2 * now[i] - damp[i] * old[i] + speed[i] * lap);
        }
    old[source] += wavelet[t];
    for (int r = 0; r < receivers; ++r)
      traces[t * receivers + r] = old[(5 * n + n / 2) * n + 4 + r];
    std::swap(now, old);
  }
}

int main() {
  const int n = sized(520, 24), steps = sized(50, 5), receivers = n - 8;
  const size_t cells = size_t(n) * n * n;
  float *now = field<float>(cells), *old = field<float>(cells), *speed = field<float>(cells, 0.05, 0.1),
        *damp = field<float>(cells, 0.99, 1);
  float *wavelet = field<float>(steps), *traces = field<float>(steps * receivers);
  measure("seismic", std::pow(n - 8, 3) * steps,
          [&] { shoot(now, old, speed, damp, n, steps, wavelet, (6 * n + n / 2) * n + n / 2, traces, receivers); });
}
