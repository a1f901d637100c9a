// Binary PGM and PPM files, and a picture to use when there is none.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

/// One plane of samples from 0 to 255 for grey, three for colour.
struct Picture {
  int width = 0, height = 0;
  std::vector<std::vector<float>> planes;
};

/// Both throw std::runtime_error on a failure.
Picture readPicture(const std::string &path);
void writePicture(const Picture &picture, const std::string &path);

/// Rings, stripes and a checkerboard: sharp edges that show a blur well.
Picture drawPicture(int width, int height);

/// Zero is white, `limit` and above red, and `-limit` and below blue.
Picture paintField(std::span<const float> values, int width, int height, float limit);
