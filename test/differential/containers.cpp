// std::vector, nested std::array, std::span, std::unique_ptr, and a range-based loop over a local std::array.
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "testing.h"

std::vector<float> convolve(const std::vector<float> &image, size_t w,
                            const std::array<std::array<float, 3>, 3> &taps) {
  std::vector<float> result(image.size());
#pragma systole
  for (size_t y = 0; y + 2 < image.size() / w; ++y)
    for (size_t x = 0; x + 2 < w; ++x) {
      float sum = 0;
      for (size_t j = 0; j < taps.size(); ++j)
        for (size_t i = 0; i < taps[j].size(); ++i)
          sum += taps[j][i] * image[(y + j) * w + x + i];
      result[y * w + x] = sum;
    }
  return result;
}

void energy(std::span<const float> image, const std::unique_ptr<float[]> &out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x) {
      const std::array<float, 3> around = {image[(y - 1) * w + x], image[y * w + x - 1], image.data()[y * w + x]};
      float sum = 0;
      for (float value : around)
        sum += value * value;
      out[y * w + x] = sum;
    }
}

using Board = std::array<std::array<int, 70>, 20>;

void pascal(const Board &in, Board &out) {
#pragma systole
  for (size_t row = 1; row < in.size(); ++row)
    for (size_t column = 1; column < in[0].size(); ++column)
      out[row][column] = in[row - 1][column - 1] + in[row - 1][column];
}

int main() {
  FOR_SIZES(w, h) {
    std::vector<float> image(w * h);
    for (float &value : image)
      value = next_random() % 1000 / 9.0f;
    const std::vector<float> result = convolve(image, w, {{{0.1f, 0.2f, 0.3f}, {-1, 3, 2}, {0.7f, 0, 0.9f}}});
    print_digest("convolve", result.data(), result.size() * sizeof(float));
    const auto out = std::make_unique<float[]>(w * h);
    energy(image, out, w, h);
    print_digest("energy", out.get(), w * h * sizeof(float));
  }
  Board in, out{};
  for (auto &row : in)
    for (int &value : row)
      value = next_random() % 1000;
  pascal(in, out);
  print_digest("pascal", &out, sizeof out);
}
