// Nests already blocked for a CPU's cache. Undoing the tiling leaves an ordinary stencil.
// mapping: systolic
#include "testing.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

void bounded_by_min(const float *in, float *out, int w, int h) {
#pragma systole
  for (int yy = 1; yy < h - 1; yy += 16)
    for (int xx = 1; xx < w - 1; xx += 48)
      for (int y = yy; y < MIN(yy + 16, h - 1); y++)
        for (int x = xx; x < MIN(xx + 48, w - 1); x++)
          out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x - 1] + in[y * w + x + 1] + in[(y + 1) * w + x];
}

void bounded_by_and(const double *in, double *out, int w, int h) {
#pragma systole
  for (int xx = 0; xx < w - 1; xx += 20)
    for (int y = 1; y < h; y++)
      for (int x = xx; x < xx + 20 && x < w - 1; x++)
        out[y * w + x] = in[(y - 1) * w + x] - in[y * w + x + 1];
}

void by_tile_number(const float *in, float *out, int w, int h) {
#pragma systole
  for (int ty = 0; ty < (h + 7) / 8; ty++)
    for (int tx = 0; tx < (w + 31) / 32; tx++)
      for (int j = 0; j < 8; j++)
        for (int i = 0; i < 32; i++) {
          int y = ty * 8 + j, x = tx * 32 + i;
          if (y < h - 1 && x < w - 1)
            out[y * w + x] = in[y * w + x + 1] * in[(y + 1) * w + x];
        }
}

void bounded_by_break(const float *in, float *out, int w, int h) {
#pragma systole
  for (int yy = 1; yy < h; yy += 16)
    for (int xx = 0; xx < w; xx += 64)
      for (int y = yy; y < yy + 16; y++)
        for (int i = 0; i < 64; i++) {
          const int x = xx + i;
          if (x >= w || y >= h)
            break;
          out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x];
        }
}

int main(void) {
  REPORT_FILTER(bounded_by_min, random_floats);
  REPORT_FILTER(bounded_by_and, random_doubles);
  REPORT_FILTER(bounded_by_break, random_floats);
  REPORT_FILTER(by_tile_number, random_floats);
}
