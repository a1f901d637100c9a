// corpus/release-0.1.0.json has entries for these loops. Any edit to them changes their fingerprints.
#include <algorithm>
#include <utility>
#include <vector>

template <int R> void filter(const std::vector<float> &in, std::vector<float> &out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int dy = -R; dy <= R; ++dy)
        for (int dx = -R; dx <= R; ++dx)
          sum += in[std::clamp(y + dy, 0, h - 1) * w + std::clamp(x + dx, 0, w - 1)];
      out[y * w + x] = sum;
    }
}
template void filter<2>(const std::vector<float> &, std::vector<float> &, int, int);

void plate(float *u, float *v, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.25F * (u[std::max(y - 1, 0) * w + x] + u[y * w + std::max(x - 1, 0)] +
                                u[y * w + std::min(x + 1, w - 1)] + u[std::min(y + 1, h - 1) * w + x]);
    std::swap(u, v);
  }
}

void staggered(double *p, double *vx, double *vy, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int x = 0; x < w; ++x)
      vy[x] = t;
    for (int y = 1; y < h; ++y)
      for (int x = 1; x < w; ++x) {
        vx[y * w + x] -= 0.5 * (p[y * w + x] - p[y * w + x - 1]);
        vy[y * w + x] -= 0.5 * (p[y * w + x] - p[(y - 1) * w + x]);
      }
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        p[y * w + x] -= 0.7 * (vx[y * w + x + 1] - vx[y * w + x] + vy[(y + 1) * w + x] - vy[y * w + x]);
  }
}

void volume(float *u, float *v, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          v[i] = 0.125F * (u[i - n * n] + u[i - n] + u[i - 1] + 2 * u[i] + u[i + 1] + u[i + n] + u[i + n * n]);
        }
    std::swap(u, v);
  }
}
