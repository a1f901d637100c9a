// Total-variation denoising of a photograph by a primal-dual method: two in-place stages, with the border written as
// conditions.
#include "program.h"

void denoise(const float *noisy, float *u, float *px, float *py, int w, int h, int iterations, float lambda) {
#pragma systole
  for (int t = 0; t < iterations; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const int i = y * w + x;
        const float gx = x < w - 1 ? u[i + 1] - u[i] : 0, gy = y < h - 1 ? u[i + w] - u[i] : 0;
        const float scale = 1 / (1 + 0.25f / lambda * std::sqrt(gx * gx + gy * gy));
        px[i] = (px[i] + 0.25f / lambda * gx) * scale, py[i] = (py[i] + 0.25f / lambda * gy) * scale;
      }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        const int i = y * w + x;
        u[i] = noisy[i] + lambda * (px[i] - (x > 0 ? px[i - 1] : 0) + py[i] - (y > 0 ? py[i - w] : 0));
      }
  }
}

int main() {
  const int w = sized(3840, 150), h = sized(2160, 33), iterations = sized(200, 9);
  float *noisy = field<float>(w * h), *u = field<float>(w * h), *px = field<float>(w * h, 0, 0),
        *py = field<float>(w * h, 0, 0);
  measure("denoise", double(w) * h * iterations, [&] { denoise(noisy, u, px, py, w, h, iterations, 0.1f); });
}
