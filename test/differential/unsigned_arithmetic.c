// Unsigned counters, and indices and values that rely on wrapping around.
#include "testing.h"

void wrapping_guard(const float *in, float *out, unsigned w, unsigned h) {
#pragma systole
  for (unsigned y = 0; y < h; y++)
    for (unsigned x = 0; x < w; x++) {
      float sum = 0;
      for (unsigned j = 0; j < 3; j++)
        for (unsigned i = 0; i < 3; i++) {
          unsigned v = y + j - 1, u = x + i - 1;
          if (v < h && u < w)
            sum += in[v * w + u];
        }
      out[y * w + x] = sum;
    }
}

void signed_offsets(const double *in, double *out, size_t w, size_t h) {
#pragma systole
  for (size_t y = 1; y < h - 1; y++)
    for (size_t x = 1; x < w - 1; x++) {
      double sum = 0;
      for (int d = -1; d <= 1; d++)
        sum += in[(y + d) * w + (x - d)];
      out[y * w + x] = sum;
    }
}

void down_to_zero(const float *in, float *out, size_t w, size_t h) {
#pragma systole
  for (size_t y = h; y-- > 0;)
    for (size_t x = w - 1; x > 0; x--)
      out[y * w + x - 1] = in[y * w + x] - in[y * w + x - 1];
}

void hash_neighbours(const uint8_t *in, uint8_t *out, uint16_t w, uint16_t h) {
#pragma systole
  for (uint16_t y = 1; y < h; y++)
    for (uint16_t x = 1; x < w; x++) {
      uint32_t hash = (x - 100u) * 2654435761u + in[(y - 1) * w + x];
      hash ^= hash >> 15;
      hash -= in[y * w + x - 1] * 0x01010101u;
      out[y * w + x] = (uint8_t)(hash / 7 % 251 + (x - 100u < y));
    }
}

int main(void) {
  REPORT_FILTER(wrapping_guard, random_floats);
  REPORT_FILTER(signed_offsets, random_doubles);
  REPORT_FILTER(down_to_zero, random_floats);
  REPORT_FILTER(hash_neighbours, random_bytes);
}
