#include "picture.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

std::string samplesOf(const Picture &picture) {
  std::string bytes;
  for (size_t pixel = 0; pixel < picture.planes[0].size(); ++pixel)
    for (const std::vector<float> &plane : picture.planes)
      bytes += static_cast<char>(std::clamp(std::lround(plane[pixel]), 0L, 255L));
  return bytes;
}

std::vector<float> greyOf(const Picture &picture) {
  std::vector<float> grey(picture.planes[0].size());
  for (const std::vector<float> &plane : picture.planes)
    for (size_t i = 0; i < grey.size(); ++i)
      grey[i] += plane[i] / static_cast<float>(picture.planes.size());
  return grey;
}

void writePicture(const Picture &picture, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file << (picture.planes.size() == 1 ? "P5\n" : "P6\n") << picture.width << ' ' << picture.height << "\n255\n";
  file << samplesOf(picture);
  if (!file.flush())
    throw std::runtime_error("cannot write " + path);
}

Picture drawPicture(int width, int height) {
  Picture picture{width, height, std::vector<std::vector<float>>(3)};
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      const int radius = static_cast<int>(std::hypot(x - width / 2, y - height / 2));
      picture.planes[0].push_back(radius / 16 % 2 == 0 ? 240 : 30);
      picture.planes[1].push_back((x / 64 + y / 64) % 2 == 0 ? 200 : 60);
      picture.planes[2].push_back((x + y) / 96 % 2 == 0 ? 220 : 90);
    }
  return picture;
}

Picture paintField(std::span<const float> values, int width, int height, float limit) {
  Picture picture{width, height, std::vector<std::vector<float>>(3)};
  for (const float value : values) {
    const float level = std::clamp(value / limit, -1.0F, 1.0F);
    picture.planes[0].push_back(255 * (1 + std::min(level, 0.0F)));
    picture.planes[1].push_back(255 * (1 - std::abs(level)));
    picture.planes[2].push_back(255 * (1 - std::max(level, 0.0F)));
  }
  return picture;
}
