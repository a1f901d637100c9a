// Totals whose every grouping gives the same bits: several at once, under masks, and with the place of the best.
#include "testing.h"

#include <math.h>
#include <stdbool.h>

static void sweep_with_totals(const float *in, float *out, int w, int h) {
  float change = 0, least = 9;
  int above = 3, at = -1;
  bool all = true;
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      const int i = y * w + x;
      out[i] = 0.5F * (in[y > 0 ? i - w : i] + in[x < w - 1 ? i + 1 : i]);
      change = fmax(change, fabs(out[i] - in[i]));
      if (out[i] > 0.5F && x % 3 != 0)
        above++;
      if (floorf(8 * in[i]) < least)
        least = floorf(8 * in[i]), at = i;
      all = all && out[i] < 0.999F;
    }
  printf("%a %a %d %d %d\n", change, least, above, at, all);
}

static void without_stores(const uint8_t *rgb, int w, int h) {
  long sum = 1;
  short wraps = 7;
  uint8_t most = 0;
  unsigned bits = 0, product = 1;
  int ordered = 5, last = -1, found = 0;
  float widest = 0;
#pragma systole
  for (int y = h - 1; y >= 0; y--)
    for (int x = 0; x < w; x++) {
      const uint8_t *pixel = rgb + 3 * (y * w + x);
      for (int c = 0; c < 3; c++) {
        sum -= pixel[c] * (c + 1);
        most = pixel[c] > most ? pixel[c] : most;
        if (fabsf(pixel[c] - 100.5F) > widest)
          widest = fabsf(pixel[c] - 100.5F);
      }
      wraps += pixel[0] * 99, bits ^= pixel[1] << x % 24, product *= pixel[2] | 1;
      ordered = ordered && pixel[0] + 254 > pixel[1];
      if (pixel[0] == 17)
        last = y * w + x, found = 1;
    }
  printf("%ld %d %d %u %u %d %d %d %a\n", sum, wraps, most, bits, product, ordered, last, found, widest);
}

/// The first of two zeros stays, and a NaN never wins.
static void extremes(const double *a, int n) {
  double most = -1, least = 1;
#pragma systole
  for (int i = 0; i < n; i++) {
    const double value = a[i] < 0.1 ? NAN : a[i] < 0.5 ? 0.0 : a[i] < 0.9 ? -0.0 : -a[i];
    if (value > most)
      most = value;
    if (-value <= least)
      least = -value;
  }
  printf("%a %a\n", most, least);
}

/// C compares these floats as doubles.
static void wider_keys(const float *a, const float *b, int n) {
  float gap = 0, chosen = 0, speed = 0, nearest = 9;
  int at = -1;
#pragma systole
  for (int i = 0; i < n; i++) {
    if (fabs(a[i] - b[i]) > gap)
      gap = fabs(a[i] - b[i]), at = i;
    chosen = fabs(a[i] + b[i]) > chosen ? fabs(a[i] + b[i]) : chosen;
    if (sqrt(a[i] * a[i] + b[i] * b[i]) > speed)
      speed = sqrt(a[i] * a[i] + b[i] * b[i]);
    if (i % 2 == 0 && fabs(a[i] - 0.3) <= nearest)
      nearest = fabs(a[i] - 0.3);
  }
  printf("%a %d %a %a %a\n", gap, at, chosen, speed, nearest);
}

static void into_memory(const int *a, int *totals, int n) {
#pragma systole
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      totals[0] += a[i * n + j];
      if (j > 2 && a[j * n + i] > totals[1])
        totals[1] = a[j * n + i];
    }
}

/// Too short to share among threads, and so summed in order, before the second loop changes it.
static void normalise(float *weights) {
#pragma systole
  {
    float sum = 0;
    for (int i = 0; i < 25; i++)
      sum += weights[i];
    for (int i = 0; i < 25; i++)
      weights[i] /= sum;
  }
}

/// The order decides among equals, so these tiles stay, and the last of each row is cut short.
static void last_brightest(const float *in, int w, int h) {
  float best = 0;
  int place = -1;
#pragma systole
  for (int yy = 0; yy < h; yy += 7)
    for (int xx = 0; xx < w; xx += 16)
      for (int y = yy; y < yy + 7 && y < h; y++)
        for (int x = xx; x < xx + 16 && x < w; x++)
          if (in[y * w + x] >= best)
            best = in[y * w + x], place = y * w + x;
  printf("%d\n", place);
}

int main(void) {
  float *weights = random_floats(25);
  normalise(weights);
  REPORT(weights, 25);
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *out = random_floats(w * h);
    uint8_t *rgb = random_bytes(3 * w * h);
    double *values = random_doubles(w * h);
    int *square = random_ints(h * h, 1000), *totals = random_ints(h > 4 ? 2 : 1, 10);
    sweep_with_totals(in, out, w, h), without_stores(rgb, w, h), extremes(values, w * h),
        into_memory(square, totals, h);
    wider_keys(in, out, w * h), last_brightest(in, w, h);
    REPORT(out, w * h), REPORT(totals, h > 4 ? 2 : 1);
    free(in), free(rgb), free(values), free(square);
  }
  without_stores(NULL, 0, 4);
}
