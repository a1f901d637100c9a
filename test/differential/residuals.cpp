// Time loops with a reduction in every step merge, however its result is used, and stop where the source does.
// option: --mapping=systolic
#include "device_memory.h"
#include "testing.h"

#include <algorithm>
#include <cmath>
#include <utility>

static double mean(const double *u, int i, int w) { return 0.25 * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]); }

static double only_the_last(double *u, double *v, int w, int h, int steps) {
  double change = -1;
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    change = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        v[y * w + x] = mean(u, y * w + x, w);
        change = std::fmax(change, std::fabs(v[y * w + x] - u[y * w + x]));
      }
    std::swap(u, v);
  }
  return change;
}

// Each step's goes to an array, one runs over all steps, one is over a wall, and one over an inner box.
static long every_step(double *u, double *v, double *history, int w, int h, int steps) {
  long warm = 0;
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        v[y * w + x] = mean(u, y * w + x, w);
        warm += v[y * w + x] > 0.5;
      }
    double wall = 0, inner = 1;
    for (int y = 1; y < h - 1; ++y)
      wall = std::fmax(wall, v[y * w + 1]);
    for (int y = h / 3; y < h / 2; ++y)
      for (int x = w / 4; x < w - 1; ++x)
        inner = std::fmin(inner, v[y * w + x] - u[y * w + x + 1]);
    history[t] = wall + inner;
    std::swap(u, v);
  }
  return warm;
}

static int copied_back(double *a, double *next, int w, int h, int most, double tolerance) {
  int iteration = 0;
  double error = 1;
#pragma systole // fused
  while (error > tolerance && iteration < most) {
    error = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        next[y * w + x] = mean(a, y * w + x, w);
        error = std::fmax(error, std::fabs(next[y * w + x] - a[y * w + x]));
      }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        a[y * w + x] = next[y * w + x];
    printf("%d %a\n", iteration, error);
    if (iteration == 20)
      printf("%a\n", next[w + 1]);
    ++iteration;
  }
  return iteration;
}

struct Progress {
  double change;
  int settled;
};

// Ghost cells on a torus, two results in a struct, and a norm in a loop of its own.
static void on_a_torus(double *u, double *v, int w, int h, int most, Progress *progress) {
#pragma systole // fused
  do {
    for (int y = 1; y < h - 1; ++y)
      u[y * w] = u[y * w + w - 2], u[y * w + w - 1] = u[y * w + 1];
    for (int x = 0; x < w; ++x)
      u[x] = u[(h - 2) * w + x], u[(h - 1) * w + x] = u[w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.5 * (u[y * w + x] + mean(u, y * w + x, w));
    double largest = 0;
    int settled = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const double change = v[y * w + x] - u[y * w + x];
        largest = std::max(largest, change * change);
        settled += std::fabs(change) < 0.003;
      }
    *progress = {std::sqrt(largest), settled};
    std::swap(u, v);
    printf("%a %d\n", progress->change, progress->settled);
    if (--most == 0)
      break;
  } while (progress->change > 0.001);
}

static int in_a_volume(float *u, float *v, int n, int most) {
  int t = 0;
#pragma systole // fused
  for (; t < most; ++t) {
    float change = 0;
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          v[i] = 0.125F * (2 * u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]);
          change = std::fmax(change, std::fabs(v[i] - u[i]));
        }
    if (change < 0.045F)
      break;
    std::swap(u, v);
  }
  return t;
}

static void with_history(double *u, double *v, double *history, int w, int h, int most) {
#pragma systole // fused
  for (int t = 0; t < most; ++t) {
    double change = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        v[y * w + x] = mean(u, y * w + x, w);
        change = std::fmax(change, std::fabs(v[y * w + x] - u[y * w + x]));
      }
    history[t] = change / 2;
    std::swap(u, v);
    if (change < 0.02)
      break;
  }
}

static double checked_now_and_then(double *u, double *v, int w, int h, int most) {
  double change = 1;
#pragma systole // fused
  for (int t = 1; t < most && change > 0.02; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = mean(u, y * w + x, w);
    if (t % 8 == 0) {
      change = 0;
      for (int i = 0; i < w * h; ++i)
        change = std::fmax(change, std::fabs(v[i] - u[i]));
    }
    std::swap(u, v);
  }
  return change;
}

// The last step's total reads the walls that the step before left in a buffer which no pass stores.
static void with_old_walls(double *u, double *v, int w, int h) {
#pragma systole // fused
  for (int t = 0; t < 15; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = mean(u, y * w + x, w);
    double steepest = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        steepest = std::fmax(steepest, std::fabs(v[y * w + x + 1] - v[y * w + x - 1]));
    for (int y = 1; y < h - 1; ++y)
      v[y * w] = 3 * v[y * w + 1];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        u[y * w + x] = v[y * w + x];
    if (t % 7 == 6)
      printf("%a\n", steepest);
  }
}

int main() {
  const int w = 150, h = 47, n = w * h;
  double *u = random_doubles(n), *v = random_doubles(n), *history = random_doubles(19);
  printf("%a\n", only_the_last(u, v, w, h, 14));
  printf("%ld\n", every_step(u, v, history, w, h, 19));
  print_digest("history", history, 19 * sizeof *history);
  with_history(u, v, history, w, h, 17);
  with_old_walls(u, v, w, h);
  printf("%a\n", checked_now_and_then(u, v, w, h, 20));
  REPORT(u, n), REPORT(v, n), REPORT(history, 19);

  // They stop before a pass, at its first step, within it, and at its last. Step 20 prints a cell of host memory.
  for (const int most : {1, 2, 3, 6, 8, 9, 10, 11, 12, 19, 26}) {
    u = random_doubles(n), v = random_doubles(n);
    double *a = most % 2 ? upload(u, n) : u, *b = most % 2 ? upload(v, n) : v;
    printf("%d\n", copied_back(a, b, w, h, most, 0.05));
    Progress progress = {};
    on_a_torus(a, b, w, h, most, &progress);
    if (most % 2)
      download(u, a, n), download(v, b, n);
    REPORT(u, n), REPORT(v, n);
  }

  const int side = 22, cells = side * side * side;
  float *a = random_floats(cells), *b = random_floats(cells);
  printf("%d\n", in_a_volume(a, b, side, 12));
  REPORT(a, cells), REPORT(b, cells);
}
