// Marks Harris corners in a picture. The three nests become one kernel, and the arrays between them are never stored.
//
//   corners [INPUT] OUTPUT     PNG or JPEG files; with no input, the program draws one
#include "../blur/photo.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

constexpr int kMargin = 3; // the reach of a peak, and of its mark

std::vector<float> harris(const std::vector<float> &in, int w, int h) {
  std::vector<float> gx(in.size()), gy(in.size()), xx(in.size()), xy(in.size()), yy(in.size()), response(in.size());
#pragma systole
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        gx[i] = (in[i - w + 1] - in[i - w - 1]) + 2 * (in[i + 1] - in[i - 1]) + (in[i + w + 1] - in[i + w - 1]);
        gy[i] = (in[i + w - 1] - in[i - w - 1]) + 2 * (in[i + w] - in[i - w]) + (in[i + w + 1] - in[i - w + 1]);
      }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        xx[i] = gx[i] * gx[i];
        xy[i] = gx[i] * gy[i];
        yy[i] = gy[i] * gy[i];
      }
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        float a = 0, b = 0, c = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx) {
            a += xx[(y + dy) * w + x + dx];
            b += xy[(y + dy) * w + x + dx];
            c += yy[(y + dy) * w + x + dx];
          }
        response[y * w + x] = a * c - b * b - 0.04F * (a + c) * (a + c);
      }
  }
  return response;
}

/// Two rectangles and a diamond, with twelve corners in all, and a disc with none.
static Picture drawShapes() {
  Picture picture{320, 240, std::vector<std::vector<float>>(1)};
  for (int y = 0; y < picture.height; ++y)
    for (int x = 0; x < picture.width; ++x) {
      // Signed distances, so that each outline is shaded over a pixel or two and shows no stairs.
      const double depth =
          std::max({std::min(50 - std::abs(x - 80), 30 - std::abs(y - 60)) + 0.0,
                    std::min(25 - std::abs(x - 240), 40 - std::abs(y - 175)) + 0.0,
                    (45 - std::abs(x - 230) - std::abs(y - 65)) / std::sqrt(2), 45 - std::hypot(x - 90, y - 170)});
      picture.planes[0].push_back(static_cast<float>(130 + 90 * std::tanh(depth)));
    }
  return picture;
}

/// Of equal neighbours, only the first is a peak.
static bool isPeak(const std::vector<float> &response, int i, int w) {
  for (int dy = -kMargin; dy <= kMargin; ++dy)
    for (int dx = -kMargin; dx <= kMargin; ++dx)
      if (const int j = i + dy * w + dx; response[j] > response[i] || (response[j] == response[i] && j < i))
        return false;
  return true;
}

static void drawCross(Picture &picture, int i) {
  for (int d = -kMargin; d <= kMargin; ++d)
    for (const int j : {i + d, i + d * picture.width})
      for (int plane = 0; plane < 3; ++plane)
        picture.planes[plane][j] = plane == 0 ? 255 : 0;
}

int main(int argc, char **argv) try {
  if (argc != 2 && argc != 3)
    throw std::runtime_error("usage: corners [INPUT] OUTPUT");
  const Picture input = argc == 3 ? readPhoto(argv[1]) : drawShapes();
  const int w = input.width, h = input.height;
  const std::vector<float> grey = greyOf(input), response = harris(grey, w, h);

  Picture marked{w, h, {grey, grey, grey}};
  const float threshold = 0.05F * std::ranges::max(response);
  int corners = 0;
  for (int y = kMargin; y < h - kMargin; ++y)
    for (int x = kMargin; x < w - kMargin; ++x)
      if (const int i = y * w + x; response[i] > threshold && isPeak(response, i, w)) {
        drawCross(marked, i);
        ++corners;
      }
  writePhoto(marked, argv[argc - 1]);
  std::printf("Marked %d corners in %s\n", corners, argv[argc - 1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "corners: %s\n", error.what());
  return 1;
}
