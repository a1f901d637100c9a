// mapping: systolic
// One loop over all cells, which divides its counter to find its place.
#include "testing.h"

static void whole(const float *in, float *out, int w, int h) {
#pragma systole
  for (int i = 0; i < w * h; i++) {
    const int x = i % w, y = i / w;
    out[y * w + x] = x > 0 && y > 0 && y < h - 1 ? in[i - 1] + in[i - w] + in[i + w] : in[i];
  }
}

static void interior(const float *in, float *out, int w, int h) {
  const int count = (w - 2) * (h - 2);
#pragma systole
  for (int i = 0; i < count; i++) {
    const int x = 1 + i % (w - 2), y = 1 + i / (w - 2);
    out[y * w + x] = in[y * w + x - 1] - in[(y + 1) * w + x];
  }
}

static void volume(const float *in, float *out, int w, int rows, int d) {
  const int h = rows / d;
#pragma systole
  for (int i = w * h * d - 1; i >= 0; i--) {
    const int z = i / (w * h), rest = i % (w * h), y = rest / w, x = rest % w;
    out[(z * h + y) * w + x] = (x ? in[i - 1] : 0) + (y ? in[i - w] : 0) + (z ? in[i - w * h] : 0);
  }
}

static void inner_rows(const float *in, float *out, int w, int h) {
#pragma systole
  for (int i = w; i < w * h - w; i++) {
    if (i % w == 0 || i % w == w - 1)
      continue;
    out[i] = in[i - 1] + in[i + 1] + in[i - w] + in[i + w];
  }
}

static void first_to_last_inner_cell(const float *in, float *out, int w, int h) {
#pragma systole
  for (int i = w + 1; i < w * (h - 1) - 1; i++)
    if (i % w != 0 && (i + 1) % w != 0)
      out[i] = in[i - w - 1] + in[i + w + 1] - in[i];
}

static void tests_of_the_index(const float *in, float *out, size_t w, size_t h) {
  const size_t n = w * h;
#pragma systole
  for (size_t i = 0; i < n; i++)
    if (i < w || i > n - w - 1 || i % w == 0 || (i + 1) % w == 0)
      out[i] = 0;
    else
      out[i] = in[i - 1] + in[i + 1] + in[i - w] + in[i + w];
}

static void steps(float *u, float *v, int w, int h) {
#pragma systole // fused
  for (int t = 0; t < 9; t++) {
    for (int i = w; i <= w * h - w - 1; i++)
      if (i % w > 0 && i % w < w - 1)
        v[i] = 0.25F * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
    float *old = u;
    u = v;
    v = old;
  }
}

// The count need not be a whole number of rows.
static void any_count(const float *in, float *out, int n, int w) {
#pragma systole
  for (int i = 0; i < n; i++)
    out[i] = in[i] + (i % w > 0 ? in[i - 1] : 0) + (i >= w ? in[i - w] : 0);
}

int main(void) {
  const int counts[][2] = {{0, 0}, {900, 150}, {901, 150}, {7, 150}};
  for (size_t i = 0; i < COUNT(counts); i++) {
    const int n = counts[i][0];
    float *in = random_floats(n), *out = random_floats(n);
    any_count(in, out, n, counts[i][1]);
    free(in), REPORT(out, n);
  }
  REPORT_FILTER(inner_rows, random_floats);
  REPORT_FILTER(first_to_last_inner_cell, random_floats);
  REPORT_FILTER(tests_of_the_index, random_floats);
  REPORT_FILTER(steps, random_floats);
  REPORT_FILTER(whole, random_floats);
  REPORT_FILTER_FROM(2, interior, random_floats);
  REPORT_FILTER(volume, random_floats, 3);
}
