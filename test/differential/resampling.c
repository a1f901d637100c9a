// Downsampling by a stride in the reads; upsampling by a division in the reads or a stride in the writes.
#include "testing.h"

void pyramid_down(const float *in, float *out, int w, int h) {
  static const float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
#pragma systole
  for (int y = 0; y < h / 2; y++)
    for (int x = 0; x < w / 2; x++) {
      float sum = 0;
      for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) {
          int v = abs(2 * y + j - 2), u = abs(2 * x + i - 2);
          sum += taps[j] * taps[i] * in[(v < h ? v : h - 1) * w + (u < w ? u : w - 1)];
        }
      out[y * (w / 2) + x] = sum;
    }
}

void max_pool3(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y + 3 <= h; y += 3)
    for (int x = 0; x + 3 <= w; x += 3) {
      uint8_t most = 0;
      for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
          if (in[(y + j) * w + x + i] > most)
            most = in[(y + j) * w + x + i];
      out[y / 3 * (w / 3) + x / 3] = most;
    }
}

void bilinear_up(const float *in, float *out, int w, int h) {
  const int pitch = w / 2 + 1;
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = 0.25f * (in[y / 2 * pitch + x / 2] + in[y / 2 * pitch + (x + 1) / 2] +
                                in[((y + 1) >> 1) * pitch + (x >> 1)] + in[(y + 1) / 2 * pitch + (x + 1) / 2]);
}

void prolong(const double *coarse, double *fine, int w, int h) {
  const int cw = (w + 1) / 2, ch = (h + 1) / 2;
#pragma systole
  for (int y = 0; y < ch - 1; y++)
    for (int x = 0; x < cw - 1; x++) {
      const double *c = &coarse[y * cw + x];
      fine[2 * y * w + 2 * x] += c[0];
      fine[2 * y * w + 2 * x + 1] += 0.5 * (c[0] + c[1]);
      fine[(2 * y + 1) * w + 2 * x] += 0.5 * (c[0] + c[cw]);
      fine[(2 * y + 1) * w + 2 * x + 1] += 0.25 * (c[0] + c[1] + c[cw] + c[cw + 1]);
    }
}

// With a constant pitch, nothing but their sizes tells a row's offset from a column's.
void interleave_narrow(const float *in, float *out) {
#pragma systole
  for (int y = 0; y < 9; y++)
    for (int x = 1; x < 8; x++) {
      out[(2 * y + 1) * 16 + 2 * x] = in[y * 8 + x - 1];
      out[(2 * y + 1) * 16 + 2 * x + 1] = in[y * 8 + x];
    }
}

// The second pass computes what it needs of the first.
void halve(const float *in, float *out, int w, int h, int padding) {
  const int half = w / 2, pitch = half + padding;
  float *rows = random_floats(w * h + 2 * h);
#pragma systole scratch(rows)
  {
    for (int y = 0; y < h; y++)
      for (int x = 0; x < half; x++)
        rows[y * pitch + x] = in[y * w + (x > 0 ? 2 * x - 1 : 0)] + 2 * in[y * w + 2 * x] + in[y * w + 2 * x + 1];
    for (int y = 0; y < h / 2; y++)
      for (int x = 0; x < half; x++) {
        float sum = 0;
        for (int j = -1; j <= 1; j++)
          sum += rows[(2 * y + j < 0 ? 0 : 2 * y + j) * pitch + x];
        out[y * half + x] = sum;
      }
  }
  free(rows);
}

// The backward pass of a convolution.
void add_patches(const float *planes, float *image, int w, int h, int size, int step) {
  const int across = w / size / step, down = h / size / step;
#pragma systole
  for (int j = 0; j < size; j++)
    for (int i = 0; i < size; i++)
      for (int y = 0; y < down; y++)
        for (int x = 0; x < across; x++)
          image[(y * step + j) * w + x * step + i] += planes[((j * size + i) * down + y) * across + x];
}

int main(void) {
  REPORT_FILTER(halve, random_floats, 2);
  REPORT_FILTER(add_patches, random_floats, 3, 1);
  REPORT_FILTER(add_patches, random_floats, 3, 2);
  float *narrow = random_floats(9 * 8), *wide = random_floats(18 * 16);
  interleave_narrow(narrow, wide);
  REPORT(wide, 18 * 16), free(narrow);
  REPORT_FILTER(pyramid_down, random_floats);
  REPORT_FILTER(max_pool3, random_bytes);
  REPORT_FILTER(bilinear_up, random_floats);
  REPORT_FILTER(prolong, random_doubles);
}
