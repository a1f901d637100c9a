// Pitches that are odd, negative, zero, counted in bytes or literal, and a rectangle within an image.
// mapping: systolic
#include <stddef.h>

#include "testing.h"

void smooth(const float *in, ptrdiff_t in_pitch, float *out, ptrdiff_t out_pitch, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      out[y * out_pitch + x] =
          in[(y - 1) * in_pitch + x] + in[y * in_pitch + x - 1] * in[y * in_pitch + x + 1] - in[(y + 1) * in_pitch + x];
}

void steps_in_bytes(const float *in, size_t in_step, float *out, size_t out_step, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 1; y++) {
    const float *row = (const float *)((const char *)in + y * in_step);
    const float *next = (const float *)((const char *)in + (y + 1) * in_step);
    float *result = (float *)((char *)out + y * out_step);
    for (int x = 0; x < w - 1; x++)
      result[x] = row[x + 1] - next[x];
  }
}

void rectangle(const float *in, float *out, int left, int top, int right, int bottom) {
#pragma systole
  for (int y = top; y < bottom; y++)
    for (int x = left; x < right; x++)
      out[y * 301 + x] = in[y * 301 + x - 302] + in[y * 301 + x + 300];
}

int main(void) {
  FOR_SIZES(w, h) {
    const int a = w | 1, b = w + 6, in_size = (h - 1) * a + w, out_size = (h - 1) * b + w;
    float *in = random_floats(in_size), *out = random_floats(out_size);
    smooth(in, a, out, b, w, h);
    print_digest("odd", out, out_size * sizeof *out);
    smooth(in + (h - 1) * a, -a, out, b, w, h);
    print_digest("bottom-up input", out, out_size * sizeof *out);
    smooth(in, a, out + (h - 1) * b, -b, w, h);
    print_digest("bottom-up output", out, out_size * sizeof *out);
    smooth(in, 0, out, b, w, h);
    print_digest("one input row", out, out_size * sizeof *out);
    steps_in_bytes(in, a * sizeof *in, out, b * sizeof *out, w, h);
    free(in), REPORT(out, out_size);
  }
  float *in = random_floats(301 * 40), *out = random_floats(301 * 40);
  rectangle(in, out, 1, 1, 300, 20);
  rectangle(in, out, 131, 25, 178, 39);
  free(in), REPORT(out, 301 * 40);
}
