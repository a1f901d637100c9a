// Bodies that are not weighted sums: erosion, Life, a median network, a bilateral filter and an arg-max.
// mapping: systolic
#include <algorithm>
#include <utility>

#include "testing.h"

void erode(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      uint8_t least = 255;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          least = std::min(least, in[std::clamp(y + j, 0, h - 1) * w + std::clamp(x + i, 0, w - 1)]);
      out[y * w + x] = least;
    }
}

static bool *randomBoard(size_t n) {
  auto *board = static_cast<bool *>(malloc(n));
  std::generate_n(board, n, [] { return next_random() % 3 == 0; });
  return board;
}

void life(const bool *board, bool *next, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      int alive = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          if ((i != 0 || j != 0) && board[(y + j + h) % h * w + (x + i + w) % w])
            ++alive;
      next[y * w + x] = alive == 3 || (alive == 2 && board[y * w + x]);
    }
}

void medianOfCross(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      float v[] = {in[(y - 1) * w + x], in[y * w + x - 1], in[y * w + x], in[y * w + x + 1], in[(y + 1) * w + x]};
      for (int pass = 0; pass < 3; ++pass)
        for (int i = 0; i < 4 - pass; ++i)
          if (v[i] > v[i + 1])
            std::swap(v[i], v[i + 1]);
      out[y * w + x] = v[2];
    }
}

void bilateral(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      float sum = 0, total = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i) {
          const float value = in[(y + j) * w + x + i], difference = value - in[y * w + x];
          const float weight = 1 / (1 + i * i + j * j + 30 * difference * difference);
          sum += weight * value;
          total += weight;
        }
      out[y * w + x] = sum / total;
    }
}

void steepestNeighbour(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      int best = -1, direction = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i)
          if (const int height = in[(y + j - 1) * w + x + i - 1] / 16; height > best) {
            best = height;
            direction = 3 * j + i;
          }
      out[y * w + x] = direction;
    }
}

int main() {
  REPORT_FILTER(erode, random_bytes);
  REPORT_FILTER(life, randomBoard);
  REPORT_FILTER(medianOfCross, random_floats);
  REPORT_FILTER(bilateral, random_floats);
  REPORT_FILTER(steepestNeighbour, random_bytes);
}
