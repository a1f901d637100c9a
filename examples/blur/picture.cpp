#include "picture.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <stdexcept>

namespace {

int readHeaderNumber(std::istream &file) {
  while ((file >> std::ws).peek() == '#')
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  int number = 0;
  file >> number;
  return number;
}

} // namespace

Picture readPicture(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::runtime_error("cannot open " + path);
  std::string format;
  file >> format;
  const int width = readHeaderNumber(file), height = readHeaderNumber(file), white = readHeaderNumber(file);
  if ((format != "P5" && format != "P6") || width <= 0 || height <= 0 || white <= 0 || white > 255)
    throw std::runtime_error(path + " is not a binary PGM or PPM file with 8 bits a sample");
  file.ignore();

  const std::vector<unsigned char> bytes(std::istreambuf_iterator<char>(file), {});
  const size_t channels = format == "P5" ? 1 : 3, samples = channels * width * height;
  if (bytes.size() < samples)
    throw std::runtime_error(path + " ends before its last pixel");
  Picture picture{width, height, std::vector<std::vector<float>>(channels)};
  for (size_t i = 0; i < samples; ++i)
    picture.planes[i % channels].push_back(static_cast<float>(bytes[i] * 255.0 / white));
  return picture;
}

void writePicture(const Picture &picture, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file << (picture.planes.size() == 1 ? "P5\n" : "P6\n") << picture.width << ' ' << picture.height << "\n255\n";
  for (size_t pixel = 0; pixel < picture.planes[0].size(); ++pixel)
    for (const std::vector<float> &plane : picture.planes)
      file.put(static_cast<char>(std::clamp(std::lround(plane[pixel]), 0L, 255L)));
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
