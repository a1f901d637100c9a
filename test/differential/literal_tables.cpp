// Weights, offsets and a footprint in constant tables, and a global table that changes between calls.
// mapping: systolic
#include <array>

#include "testing.h"

static const int kSobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

void sobel(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      float gx = 0, gy = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i) {
          gx += kSobel[j][i] * in[(y + j - 1) * w + x + i - 1];
          gy += kSobel[i][j] * in[(y + j - 1) * w + x + i - 1];
        }
      out[y * w + x] = gx * gx + gy * gy;
    }
}

void knightMoves(const double *in, double *out, int w, int h) {
  static constexpr std::array<int, 4> dx = {1, 2, -1, -2}, dy = {2, -1, -2, 1};
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      const double weights[] = {0.1, 0.2, 0.3, 0.4};
      double sum = 0;
      for (size_t k = 0; k < dx.size(); ++k)
        sum += weights[k] * in[(y + dy[k]) * w + x + dx[k]];
      out[y * w + x] = sum;
    }
}

constexpr bool kDiamond[3][5] = {
    {false, false, true, false, false}, {true, true, true, true, true}, {false, true, true, true, false}};
float gains[3][5];

void diamond(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 2; ++y)
    for (int x = 0; x < w - 4; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 5; ++i)
          if (kDiamond[j][i])
            sum += gains[j][i] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

int main() {
  REPORT_FILTER(sobel, random_floats);
  REPORT_FILTER(knightMoves, random_doubles);
  for (int round = 0; round < 2; ++round) {
    for (auto &row : gains)
      for (float &gain : row)
        gain = next_random() % 100 / 7.0f;
    REPORT_FILTER(diamond, random_floats);
  }
}
