// Pictures for the examples to draw, and to write with no library. photo.h has other formats.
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

/// Rounded to bytes, pixel by pixel.
std::string samplesOf(const Picture &picture);
std::vector<float> greyOf(const Picture &picture);

/// As a binary PGM or PPM file. Throws std::runtime_error on a failure.
void writePicture(const Picture &picture, const std::string &path);

/// Rings, stripes and a checkerboard: sharp edges that show a blur well.
Picture drawPicture(int width, int height);

/// Zero is white, `limit` and above red, and `-limit` and below blue.
Picture paintField(std::span<const float> values, int width, int height, float limit);
