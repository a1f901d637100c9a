// Each is a scan along the rows, and then a recurrence down the columns.
// mapping: scan
// mapping: parallel
#include "testing.h"

static void byRowSums(const uint8_t *in, uint32_t *table, uint64_t *squares, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    uint32_t row = 0;
    uint64_t rowOfSquares = 0;
    for (int x = 0; x < w; ++x) {
      row += in[y * w + x], rowOfSquares += uint64_t{in[y * w + x]} * in[y * w + x];
      table[y * w + x] = row + (y > 0 ? table[(y - 1) * w + x] : 0);
      squares[y * w + x] = rowOfSquares + (y > 0 ? squares[(y - 1) * w + x] : 0);
    }
  }
}

static void padded(const uint8_t *in, uint32_t *table, int w, int h) {
  const int p = w + 1;
#pragma systole
  for (int y = 1; y <= h; ++y)
    for (int x = 1; x <= w; ++x)
      table[y * p + x] =
          in[(y - 1) * w + x - 1] + table[(y - 1) * p + x] + table[y * p + x - 1] - table[(y - 1) * p + x - 1];
}

static void guarded(const uint8_t *in, int *table, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      table[y * w + x] = in[y * w + x] + (x > 0 ? table[y * w + x - 1] : 0) + (y > 0 ? table[(y - 1) * w + x] : 0) -
                         (x > 0 && y > 0 ? table[(y - 1) * w + x - 1] : 0);
}

static void inPlace(int *table, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      table[y * w + x] += (x > 0 ? table[y * w + x - 1] : 0) + (y > 0 ? table[(y - 1) * w + x] : 0) -
                          (x > 0 && y > 0 ? table[(y - 1) * w + x - 1] : 0);
}

int main() {
  FOR_SIZES(w, h) {
    uint8_t *in = random_bytes(w * h);
    auto *plain = (uint32_t *)random_bytes(4 * w * h), *wider = (uint32_t *)random_bytes(4 * (w + 1) * (h + 1));
    auto *squares = (uint64_t *)random_bytes(8 * w * h);
    int *own = random_ints(w * h, 100);
    byRowSums(in, plain, squares, w, h), padded(in, wider, w, h), guarded(in, own, w, h);
    free(in), REPORT(plain, w * h), REPORT(squares, w * h), REPORT(wider, (w + 1) * (h + 1)), REPORT(own, w * h);
    int *summed = random_ints(w * h, 100);
    inPlace(summed, w, h), REPORT(summed, w * h);
  }
}
