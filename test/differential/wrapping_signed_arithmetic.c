// Where signed overflow is defined, a hash of the counter may be tested, and used as a subscript.
#if !defined __clang__
#pragma GCC optimize("wrapv")
#endif

#include "testing.h"

#include <limits.h>

static void noise(const int *table, int *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    const int hash = i * 374761393;
    out[i] = hash < 0 ? table[hash >> 24 & 255] : out[i] + INT_MAX < out[i];
    if (hash > INT_MAX / 2)
      out[i] = -hash * 4 / 4;
  }
}

static void tiledNoise(const int *table, int *out, int n) {
#pragma systole
  for (int first = 0; first < n; first += 7)
    for (int i = first; i < first + 7 && i < n; ++i)
      out[i] += i * 374761393 < 0 ? table[i * 374761393 >> 24 & 15] : 1;
}

static int blurAndTotal(const int *in, int *out, int w, int h) {
  int total = 0;
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      int sum = 0;
      for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx)
          sum += 100003 * in[(y + dy) * w + x + dx];
      total += out[y * w + x] = sum;
    }
  return total;
}

int main(void) {
  int *table = random_ints(256, 1 << 20), *out = random_ints(300, 2);
  noise(table, out, 300), tiledNoise(table, out, 300);
  printf("%d\n", blurAndTotal(table, out, 32, 8));
  REPORT(table, 256), REPORT(out, 300);
}
