// Bytes, size_t, row pointers that are bumped and redirected, and helpers with early returns.
// mapping: systolic
#include <cstdlib>

#include "testing.h"

static int weighted(const uint8_t *row, size_t x) { return row[x - 1] + 2 * row[x] + row[x + 1]; }

static uint8_t saturate(int value) {
  if (value > 255)
    return 255;
  return static_cast<uint8_t>(value);
}

void verticalEdges(const uint8_t *src, size_t srcStride, uint8_t *dst, size_t dstStride, size_t w, size_t h) {
#pragma systole
  for (size_t y = 0; y < h; ++y) {
    const uint8_t *middle = src + y * srcStride;
    const uint8_t *above = middle, *below = middle;
    if (y > 0)
      above -= srcStride;
    if (y + 1 < h)
      below += srcStride;
    for (size_t x = 1; x + 1 < w; ++x)
      dst[x] = saturate(std::abs(weighted(below, x) - weighted(above, x)));
    dst += dstStride;
  }
}

int main() {
  FOR_SIZES(w, h) {
    uint8_t *src = random_bytes((w + 1) * h), *dst = random_bytes((w + 6) * h);
    verticalEdges(src, w + 1, dst, w + 6, w, h);
    free(src), REPORT(dst, (w + 6) * h);
  }
}
