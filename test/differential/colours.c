// Sweeps over every other cell merge over time steps, as sweeps over all cells under a mask.
// option: --mapping=systolic
#include "testing.h"

#include <math.h>

static double relaxed(const double *p, int i, int w) {
  return p[i] + 1.5 * (0.25 * (p[i - 1] + p[i + 1] + p[i - w] + p[i + w]) - p[i]);
}

static void one_colour(double *p, int w, int h, int colour) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1 + (y + colour) % 2; x < w - 1; x += 2)
      p[y * w + x] = relaxed(p, y * w + x, w);
}

static void by_a_remainder(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    one_colour(p, w, h, 0), one_colour(p, w, h, 1);
}

static void by_a_test(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        if ((x + y) % 2 == 0)
          p[y * w + x] = relaxed(p, y * w + x, w);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        if (((x + y) & 1) == 1)
          p[y * w + x] = relaxed(p, y * w + x, w);
  }
}

static void by_the_step(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < 2 * steps; ++t)
    for (long y = 1; y < h - 1; ++y)
      for (long x = 2 - ((y + t) & 1); x <= w - 2; x += 2)
        p[y * w + x] = relaxed(p, (int)(y * w + x), w);
}

static void quarter(double *p, int w, int h, int y0, int x0) {
  for (int y = y0; y < h - 1; y += 2)
    for (int x = x0; x < w - 1; x += 2)
      p[y * w + x] = 0.5 * relaxed(p, y * w + x, w) + 0.25 * (p[(y - 1) * w + x - 1] + p[(y + 1) * w + x + 1]);
}

static void four_colours(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    quarter(p, w, h, 1, 1), quarter(p, w, h, 1, 2), quarter(p, w, h, 2, 1), quarter(p, w, h, 2, 2);
}

static void four_in_a_loop(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    for (int colour = 0; colour < 4; ++colour)
      for (int y = 1 + colour / 2; y < h - 1; y += 2)
        for (int x = 1 + colour % 2; x < w - 1; x += 2)
          p[y * w + x] = relaxed(p, y * w + x, w);
}

static void zebra(double *p, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int y = 1 + colour; y < h - 1; y += 2)
        for (int x = 0; x < w; ++x)
          p[y * w + x] = 0.5 * (p[(y - 1) * w + x] + p[(y + 1) * w + x]);
}

static void in_a_line(double *p, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < 9 * steps; ++t)
    for (int x = 1 + t % 2; x < w * h - 1; x += 2)
      p[x] = 0.5 * (p[x - 1] + p[x + 1]);
}

static void until_settled(double *p, int w, int h, int steps) {
  double change;
#pragma systole // fused
  do {
    change = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1 + y % 2; x < w - 1; x += 2) {
        const double next = relaxed(p, y * w + x, w);
        change = fmax(change, fabs(next - p[y * w + x]));
        p[y * w + x] = next;
      }
    one_colour(p, w, h, 1);
    printf("%a\n", change);
  } while (change > 0.01 && --steps > 0);
}

static void one_of_four(double *p, int w, int h, int row, int column) {
  for (int y = 1 + row; y < h - 1; y += 2)
    for (int x = 1 + column; x < w - 1; x += 2)
      p[y * w + x] = 0.125 * (p[(y - 1) * w + x - 1] + p[(y - 1) * w + x] + p[(y - 1) * w + x + 1] + p[y * w + x - 1] +
                              p[y * w + x + 1] + p[(y + 1) * w + x - 1] + p[(y + 1) * w + x] + p[(y + 1) * w + x + 1]);
}

static void nine_points(double *p, int w, int h, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t)
    for (int c = 0; c < 4; ++c)
      one_of_four(p, w, h, c / 2, c % 2);
}

static void slab(float *p, int n, int colour) {
  for (int z = 1; z < n - 1; ++z)
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1 + (z + y + colour) % 2; x < n - 1; x += 2) {
        float *c = p + (z * n + y) * n + x;
        *c = 0.16F * (c[-1] + c[1] + c[-n] + c[n] + c[-n * n] + c[n * n]);
      }
}

static void in_a_volume(float *p, int n, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t)
    slab(p, n, 0), slab(p, n, 1);
}

int main(void) {
  void (*const solvers[])(double *, int, int, int) = {by_a_remainder, by_a_test,      by_the_step,
                                                      four_colours,   four_in_a_loop, zebra,
                                                      in_a_line,      until_settled,  nine_points};
  const int sizes[][2] = {{3, 3}, {4, 3}, {3, 6}, {141, 50}, {70, 61}};
  for (size_t solver = 0; solver < COUNT(solvers); ++solver)
    for (size_t size = 0; size < COUNT(sizes); ++size) {
      const int w = sizes[size][0], h = sizes[size][1];
      double *p = random_doubles(w * h);
      solvers[solver](p, w, h, 7);
      REPORT(p, w * h);
    }
  float *volume = random_floats(21 * 21 * 21);
  in_a_volume(volume, 21, 4);
  REPORT(volume, 21 * 21 * 21);
}
