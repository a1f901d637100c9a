// The library's own code is inlined like the user's.
#include "testing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <functional>
#include <optional>
#include <vector>

struct Point {
  int x, y;
  auto operator<=>(const Point &) const = default;
};

static std::optional<float> cellAt(const std::vector<float> &cells, Point p, int w, int h) {
  if (p.x < 0 || p.y < 0 || p.x >= w || p.y >= h)
    return std::nullopt;
  return cells[p.y * w + p.x];
}

/// minmax_element takes two elements at a time, and so steps over the end of an odd number.
static void range(const float *in, float *out, int w, int h) {
  const std::vector<float> cells(in, in + w * h);
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      std::array<float, 5> window;
      for (int k = 0; k < 5; k++)
        window[k] = cellAt(cells, {x + k - 2, y}, w, h).value_or(0.5F);
      const auto [least, most] = std::minmax_element(window.begin(), window.end());
      const float spread = std::bit_cast<float>(std::bit_cast<uint32_t>(*most - *least) & ~255U);
      out[y * w + x] = Point{x, y} < Point{9, 3} ? 0 : spread;
    }
}

/// At the border the window holds fewer cells.
static void median(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      uint8_t window[5] = {};
      int count = 0;
      for (int k = -2; k <= 2; k++)
        if (y + k >= 0 && y + k < h)
          window[count++] = in[(y + k) * w + x];
      std::nth_element(window, window + count / 2, window + count, std::greater<>());
      out[y * w + x] = window[count / 2];
    }
}

static void checked(const float *in, float *out, size_t w, size_t h) {
  const std::vector<float> cells(in, in + w * h);
#pragma systole
  {
    std::copy(in, in + w, out);
    for (size_t y = 1; y < h; y++)
      for (size_t x = 1; x < w; x++)
        out[y * w + x] = cells.at(y * w + x - 1) + cells.at((y - 1) * w + x);
  }
}

int main() {
  REPORT_FILTER(range, random_floats);
  REPORT_FILTER(median, random_bytes);
  REPORT_FILTER(checked, random_floats);
}
