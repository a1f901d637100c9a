// Blurs a picture. This is plain C++: without Systole, the pragma is ignored and the loop runs on the CPU.
//
//   blur [INPUT] OUTPUT     PNG or JPEG files; with no input, the program draws one
#include "photo.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

constexpr int R = 4, K = 2 * R + 1;

void blur(const float *in, float *out, int w, int h, const float weights[K][K]) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int dy = -R; dy <= R; ++dy)
        for (int dx = -R; dx <= R; ++dx)
          sum += weights[dy + R][dx + R] * in[std::clamp(y + dy, 0, h - 1) * w + std::clamp(x + dx, 0, w - 1)];
      out[y * w + x] = sum;
    }
}

static void fillGaussian(float weights[K][K], double sigma) {
  double bell[K], total = 0;
  for (int i = 0; i < K; ++i) {
    bell[i] = std::exp(-(i - R) * (i - R) / (2 * sigma * sigma));
    total += bell[i];
  }
  for (int j = 0; j < K; ++j)
    for (int i = 0; i < K; ++i)
      weights[j][i] = static_cast<float>(bell[j] * bell[i] / (total * total));
}

int main(int argc, char **argv) try {
  if (argc != 2 && argc != 3)
    throw std::runtime_error("usage: blur [INPUT] OUTPUT");
  const Picture sharp = argc == 3 ? readPhoto(argv[1]) : drawPicture(512, 384);
  float weights[K][K];
  fillGaussian(weights, 2.5);

  Picture blurred = sharp;
  for (size_t plane = 0; plane < sharp.planes.size(); ++plane)
    blur(sharp.planes[plane].data(), blurred.planes[plane].data(), sharp.width, sharp.height, weights);
  writePhoto(blurred, argv[argc - 1]);
  std::printf("Blurred %d x %d pixels into %s\n", sharp.width, sharp.height, argv[argc - 1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "blur: %s\n", error.what());
  return 1;
}
