// Each loop is short enough to be written out, and all of them together are not.
#include "testing.h"

static void best_match(const uint8_t *in, uint8_t *out, int w, int h, int size, int search) {
#pragma systole
  for (int y = 0; y < h - size - search; y++)
    for (int x = 0; x < w - size - search; x++) {
      int best = 1 << 30;
      for (int dy = 0; dy < search; dy++)
        for (int dx = 0; dx < search; dx++) {
          int cost = 0;
          for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++)
              cost += abs(in[(y + j) * w + x + i] - in[(y + j + dy + 1) * w + x + i + dx]);
          if (cost < best)
            best = cost;
        }
      out[y * w + x] = (uint8_t)best;
    }
}

// Each tap passes on the place from before it in two arms, which makes 2^49 paths.
static void last_maximum(const float *in, float *out, int w, int h) {
  int place = -1;
#pragma systole
  for (int y = 0; y < h - 6; y++)
    for (int x = 0; x < w - 6; x++) {
      float most = 0;
      for (int j = 0; j < 7; j++)
        for (int i = 0; i < 7; i++)
          if (in[(y + j) * w + x + i] < 0.9F) {
            if (in[(y + j) * w + x + i] > most) {
              most = in[(y + j) * w + x + i];
              place = j * 7 + i;
            }
          }
      out[y * w + x] = most;
    }
  printf("%d\n", place);
}

int main(void) {
  REPORT_FILTER(best_match, random_bytes, 3, 3);
  REPORT_FILTER(best_match, random_bytes, 2, 4);
  REPORT_FILTER(last_maximum, random_floats);
}
