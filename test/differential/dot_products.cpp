// Weighted sums of bytes are taken four terms at a time, whatever the signs of pixels and weights.
// mapping: systolic
#include "testing.h"

#include <algorithm>

namespace {

constexpr int kWidth = 130, kHeight = 21, kCells = kWidth * kHeight;
int out[3 * kCells];

template <class Pixel, class Weight, int kSide, int kChannels> void filter() {
  static Pixel in[kChannels * kCells];
  Weight k[kSide][kSide];
  std::generate_n(in, kChannels * kCells, next_random);
  for (auto &row : k)
    std::generate_n(row, kSide, next_random);
#pragma systole
  for (int y = 0; y < kHeight; ++y)
    for (int x = 0; x < kWidth; ++x)
      for (int c = 0; c < kChannels; ++c) {
        int sum = x;
        for (int j = 0; j < kSide; ++j)
          for (int i = 0; i < kSide; ++i)
            sum +=
                k[j][i] *
                in[(std::clamp(y + j - 2, 0, kHeight - 1) * kWidth + std::clamp(x + i - 2, 0, kWidth - 1)) * kChannels +
                   c];
        out[(y * kWidth + x) * kChannels + c] = sum;
      }
  print_digest("filter", out, sizeof out);
}

// Some weights fit no byte, or not the same kind as those beside them.
void sharpenTwice() {
  static const int k[3][9] = {
      {1, -2, 3, -128, 127, 6, 7, 8, 9}, {255, 0, 200, 130, 300, 4, -1, 255, 2}, {9, 8, 7, 6, 5, 4, 3, 2, 1}};
  static uint8_t a[kCells], b[kCells];
  std::generate_n(a, kCells, next_random);
#pragma systole
  {
    for (int y = 1; y < kHeight - 1; ++y)
      for (int x = 4; x < kWidth - 4; ++x) {
        unsigned sum = 0;
        for (int j = 0; j < 3; ++j)
          for (int i = 0; i < 9; ++i)
            sum += k[j][i] * a[(y + j - 1) * kWidth + x + i - 4];
        b[y * kWidth + x] = sum >> 5;
      }
    for (int y = 1; y < kHeight - 1; ++y)
      for (int x = 4; x < kWidth - 4; ++x) {
        int16_t sum = 0;
        for (int j = 0; j < 3; ++j)
          for (int i = 0; i < 9; ++i)
            sum -= k[2 - j][i] * b[(y + j - 1) * kWidth + x + i - 4];
        out[y * kWidth + x] = sum;
      }
  }
  print_digest("sharpened", out, sizeof out);
}

} // namespace

int main() {
  filter<uint8_t, int8_t, 7, 1>();
  filter<uint8_t, uint8_t, 5, 3>();
  filter<int8_t, int8_t, 4, 1>();
  filter<int8_t, uint8_t, 6, 1>();
  sharpenTwice();
}
