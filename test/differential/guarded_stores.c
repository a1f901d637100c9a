// Nothing is stored to a cell that the loop skips: it may be read-only or missing.
#include "testing.h"

#include "pages.h"

enum { W = FLOATS_IN_PAGE, H = 5 };

static void clip(float *a, int n, float most) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (a[i] > most)
      a[i] = most;
}

static void fill(float *out, const uint8_t *mask, int n, float value) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (mask[i])
      out[i] = value;
}

static void even_rows(float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (y % 2 == 0)
        out[y * w + x] = x + y;
}

static void scale(const float *in, float *out, int n, int w) {
#pragma systole
  for (int y = 0; y < (n + w - 1) / w; ++y)
    for (int x = 0; x < w; ++x)
      if (y * w + x < n)
        out[y * w + x] = 2 * in[y * w + x];
}

static void relax(float *u, float *v, const uint8_t *mask, int w, int h, int steps) {
#pragma systole steps(2)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const float mean = 0.25f * (u[(y - 1) * w + x] + u[(y + 1) * w + x] + u[y * w + x - 1] + u[y * w + x + 1]);
        if (mask[y * w + x])
          v[y * w + x] = mean;
      }
    float *old = u;
    u = v, v = old;
  }
}

static void fill_and_print(float *out, const uint8_t *mask, int n) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < n; ++i)
      if (mask[i])
        out[i] = t;
    printf("%g\n", out[0]);
  }
}

static void find(const float *a, int n, float limit, int *found, float *last) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (a[i] > limit)
      *found = 1, last[1] = a[i];
}

static void row_peaks(const float *a, float *peaks, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (a[y * w + x] > 100)
        peaks[y] += a[y * w + x];
}

int main(void) {
  uint8_t *mask = calloc(W * H, 1);
  for (int i = 0; i < W * H; ++i)
    mask[i] = i / W != 2 && i / W != 4 && i % 3 != 1;

  float *a = paged_floats(H), *b = paged_floats(H);
  protect_page(a, 2, PROT_READ), protect_page(b, 2, PROT_READ);
  a[5] = a[3 * W] = 99;
  clip(a, W * H, 50);
  relax(a, b, mask, W, H, 5);
  protect_page(b, 2, PROT_NONE), protect_page(b, 4, PROT_NONE);
  fill(b, mask, W * H, 3);
  fill_and_print(b, mask, W * H);
  find(a, W, 1000, (int *)(a + 2 * W), b + 2 * W);
  find(a, W, 1000, (int *)(b + 2 * W), a + 2 * W);
  row_peaks(a, b + 2 * W - 1, W, 2);
  REPORT_PAGES(a, H), REPORT_PAGES(b, H);

  float *rows = paged_floats(H);
  protect_page(rows, 1, PROT_NONE), protect_page(rows, 3, PROT_READ);
  even_rows(rows, W, H);
  REPORT_PAGES(rows, H);

  float *short_out = random_floats(2 * W);
  fill(short_out, mask, 3 * W, 4);
  fill(NULL, mask + 2 * W, W, 4);
  // The host's own stores to skipped cells outlast the scope.
#pragma systole data(short_out[0 : 2 * W])
  {
    short_out[1] = -1;
    fill(short_out, mask, 2 * W, 5);
    short_out[4] = -2;
#pragma systole update host(short_out[0 : W])
    printf("%g %g\n", short_out[0], short_out[1]);
    fill(short_out, mask, 2 * W, 4);
  }
  REPORT(short_out, 2 * W);

  float *both = random_floats(206);
  scale(both + 103, both, 103, 10), scale(both, both + 103, 103, 10);
#pragma systole data(both[0 : 103], both[103 : 103])
  scale(both, both + 103, 103, 7);
  REPORT(both, 206);
  free(mask);
}
