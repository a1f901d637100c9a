// C as it was written for older compilers and smaller machines.
#include "testing.h"

#include <math.h>
#ifndef __clang_analyzer__ // The linter does not look among GCC's headers.
#include <omp.h>
#endif

static float weight(int k) {
  static float weights[] = {1, 2, 1};
  return weights[k + 1];
}

static void registers(const float *in, float *out, int w, int h) {
  register int x, y;
  int dx[] = {-1, 0, 1}, dy[] = {0, -1, 0};
#ifdef _OPENMP
#pragma omp parallel for private(x)
#endif
#pragma systole
  for (y = 1; y < h; y++)
    for (x = 1; x < w - 1; x++) {
      float sum = 0;
      for (int k = 0; k < 3; k++)
        sum += weight(k - 1) * in[(y + dy[k]) * w + x + dx[k]];
      out[y * w + x] = sum;
    }
  printf("y is %d\n", y);
}

/// The array is read afterwards only through a pointer.
static void scale(const float *in, float *out, int w, int h) {
  float factors[2][4] = {{0}};
  const float *second = factors[1];
#pragma systole
  {
    for (int i = 0; i < 4; i++)
      factors[1][i] = (float)(i + w);
    for (short y = 0; y < (short)h; y++)
      for (short x = 0; x < (short)w; x++)
        out[y * w + x] = in[y * w + (x + w - 1) % w];
  }
  out[0] = second[2];
}

static int is_peak(const float *centre, int w, int r) {
  for (int j = -r; j <= r; j++)
    for (int i = -r; i <= r; i++)
      if (centre[j * w + i] > *centre)
        return 0;
  return 1;
}

static void peaks(const float *in, float *out, int w, int h, int r) {
#pragma systole
  for (int y = r; y < h - r; y++)
    for (int x = r; x < w - r; x++)
      out[y * w + x] = (float)is_peak(in + y * w + x, w, r);
}

static void maxima(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      for (int k = -1; k <= 1; k++)
        if (in[(y + k) * w + x + k] > in[y * w + x])
          goto lesser;
      float whole, part = modff(9 * in[y * w + x], &whole);
      out[y * w + x] = whole - part;
      goto next;
    lesser:
      out[y * w + x] = 0;
    next:;
    }
}

static void both_colours(const float *in, float *out, int w, int h) {
#pragma systole
  for (int colour = 0; colour < 2; colour++)
    for (int y = 1; y < h - 1; y++)
      for (int x = 1 + (y + colour) % 2; x < w - 1; x += 2)
        out[y * w + x] = out[y * w + x - 1] + out[y * w + x + 1] + out[(y - 1) * w + x] - in[y * w + x];
}

static void shifts(const float *in, float *out, int w, int h, int colour) {
  const int shift = 31 - __builtin_clz(w);
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < 1 << shift; x++)
      if (((x ^ y) & 1) == colour)
        out[(y << shift) + x] = out[(y << shift) + x - 1] + out[((y - 1) << shift) + x] + in[y * w + x];
}

static void pool(const float *in, float *out, int w, int h, int step) {
#pragma systole
  for (int y = 0; y < h; y += step)
    for (int x = 0; x < w; x += step)
      out[y / step * w + x / step] = in[y * w + x];
}

static void transpose_blocks(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y + 4 <= h; y += 4)
    for (int x = 0; x + 4 <= w; x += 4)
      for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
          out[(y + j) * w + x + i] = in[(y + i) * w + x + j];
}

int main(void) {
  REPORT_FILTER(registers, random_floats);
  REPORT_FILTER(scale, random_floats);
  REPORT_FILTER(peaks, random_floats, 2);
  REPORT_FILTER(maxima, random_floats);
  REPORT_FILTER(both_colours, random_floats);
  REPORT_FILTER(shifts, random_floats, 1);
  REPORT_FILTER(pool, random_floats, 3);
  REPORT_FILTER(transpose_blocks, random_floats);
}
