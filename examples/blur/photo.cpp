#include "photo.h"

#include <filesystem>
#include <memory>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdexcept>

Picture readPhoto(const std::string &path) {
  Picture picture;
  int stored = 0;
  const int channels = stbi_info(path.c_str(), nullptr, nullptr, &stored) != 0 && stored < 3 ? 1 : 3;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> bytes(
      stbi_load(path.c_str(), &picture.width, &picture.height, &stored, channels), stbi_image_free);
  if (!bytes)
    throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
  picture.planes.resize(channels);
  for (size_t i = 0; i < picture.planes.size() * picture.width * picture.height; ++i)
    picture.planes[i % channels].push_back(bytes.get()[i]);
  return picture;
}

void writePhoto(const Picture &picture, const std::string &path) {
  const std::filesystem::path format = std::filesystem::path(path).extension();
  if (format != ".png" && format != ".jpg" && format != ".jpeg")
    return writePicture(picture, path);
  constexpr int kQuality = 92;
  const int w = picture.width, h = picture.height, channels = static_cast<int>(picture.planes.size());
  const std::string bytes = samplesOf(picture);
  if ((format == ".png" ? stbi_write_png(path.c_str(), w, h, channels, bytes.data(), w * channels)
                        : stbi_write_jpg(path.c_str(), w, h, channels, bytes.data(), kQuality)) == 0)
    throw std::runtime_error("cannot write " + path);
}
