// Nothing faults that the loop reads only under a guard.
#include "testing.h"

#include "pages.h"

#include <limits.h>

typedef struct {
  float gain;
  int period;
  const float *weights;
} Curve;
typedef struct {
  int has_curve;
  union {
    double gain;
    const Curve *curve;
  };
} Setting;

static void amplify(float *a, int n, const Setting *s) {
#pragma systole
  for (int i = 0; i < n; ++i)
    a[i] *= s->has_curve ? s->curve->gain * s->curve->weights[i % s->curve->period] : (float)s->gain;
}

static void amplify_peaks(float *a, int n, const Curve *curve, const int *shifts, int which) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (a[i] > 1000)
      a[i] = curve->gain * curve->weights[i + shifts[which]];
}

static int equal(const float *a, int n, const float *b, int m) {
  int same = n == m;
#pragma systole
  for (int i = 0; i < n; ++i)
    same = same && a[i] == b[i];
  return same;
}

static int place_of_most(const float *a, const int *places, int n) {
  float most = 0;
  int at = -1;
#pragma systole
  for (int i = 0; i < n; ++i)
    if (a[i] > most)
      most = a[i], at = places[i];
  return at;
}

static void blend(float *out, const float *b, const uint8_t *mask, int use_b, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = (use_b ? b[i] : 0) + (mask[i] ? b[i] : 1);
}

static void copy_rows(float *out, const float *in, int w, int h, int pitch) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[y * pitch + x];
}

static void copy_between(float *out, const float *in, int n, long first, long last, size_t limit) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (i >= first && i <= last && (size_t)i < limit)
      out[i] += in[i];
}

static void around_a_gap(float *out, const float *in, int n, int gap, int resume) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (i < gap || i >= resume)
      out[i] += in[i];
}

static void around_a_band(float *out, const float *in, int w, int h, int gap, int resume) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] += y < gap || y >= resume ? in[y * w + x] : 1;
}

static void from_every_other_page(float *out, const float *in, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] += in[i * 2 * FLOATS_IN_PAGE];
}

int main(void) {
  enum { N = 3 * FLOATS_IN_PAGE };
  float *a = random_floats(N), *b = random_floats(10), *holed = paged_floats(3);
  protect_page(holed, 1, PROT_NONE);
  const Curve curve = {3, 10, b}, *missing = (const Curve *)(holed + FLOATS_IN_PAGE);
  amplify(a, N, &(Setting){1, {.curve = &curve}});
  amplify(a, N, &(Setting){0, {.gain = 2}});
  amplify(a, 0, (const Setting *)missing);
  amplify_peaks(a, N, missing, (const int *)b, 10);

  printf("%d %d %d\n", equal(b, 10, b, 10), equal(a, N, b, 10), equal(a, N, NULL, 0));
  int *places = calloc(4, sizeof *places);
  a[3] = 500, places[3] = 77;
  printf("%d\n", place_of_most(a, places, N));
  free(places);

  uint8_t *mask = calloc(N, 1);
  blend(a, NULL, mask, 0, N);
  mask[2] = mask[9] = 1;
  blend(a, b, mask, 0, N);
  mask[N - 1] = 1;
  blend(a, holed, mask, 0, N);
  free(mask);
  copy_rows(a, holed, 100, 2, 2 * FLOATS_IN_PAGE);
  around_a_gap(a, holed, N, FLOATS_IN_PAGE, 2 * FLOATS_IN_PAGE);
  around_a_band(a, holed, 64, N / 64, 16, 32);
  from_every_other_page(a, holed, 2);

  copy_between(a, b, 10, LONG_MIN, LONG_MAX, SIZE_MAX);
  copy_between(a, b, N, 2, LONG_MAX, 10);
  copy_between(a, b, N, LONG_MAX, LONG_MIN, SIZE_MAX);
  REPORT(a, N), REPORT(b, 10), REPORT_PAGES(holed, 3);
}
