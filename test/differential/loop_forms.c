// Loops that count down, stride by a constant or by a parameter, end on !=, or have the taps outermost.
#include "testing.h"

void downwards(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = h - 1; y > 0; --y)
    for (int x = w - 2; 0 <= x; x = x - 1)
      out[y * w + x] = in[(y - 1) * w + x] - in[y * w + x + 1];
}

void strided(const double *in, double *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y += 2)
    for (int x = w - 2; x >= 1; x -= 3)
      out[y * w + x] = in[(y - 1) * w + x - 1] + in[(y + 1) * w + x + 1];
}

void strided_at_run_time(const float *in, float *out, int w, int h, int step) {
#pragma systole
  for (int y = 0; y < h; y += step)
    for (int x = 1; x < w; x += step)
      out[y * w + x] = in[y * w + x] - in[y * w + x - 1];
}

void columns_first(const float *in, float *out, int w, int h) {
#pragma systole
  for (int x = 1; x != w; ++x)
    for (int y = 0; y != h - 1; ++y)
      out[y * w + x] = in[y * w + x - 1] * in[(y + 1) * w + x];
}

void taps_outermost(const float *in, float *out, int w, int h) {
#pragma systole
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 2; i++)
      for (int y = 0; y < h - 2; y++)
        for (int x = 0; x < w - 1; x++)
          out[y * w + x] += (j - i + 0.5f) * in[(y + j) * w + x + i];
}

int main(void) {
  REPORT_FILTER(downwards, random_floats);
  REPORT_FILTER(strided, random_doubles);
  REPORT_FILTER(strided_at_run_time, random_floats, 1);
  REPORT_FILTER(strided_at_run_time, random_floats, 4);
  REPORT_FILTER(columns_first, random_floats);
  REPORT_FILTER(taps_outermost, random_floats);
}
