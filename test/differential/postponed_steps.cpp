// Time loops that stay on the host, since they print or save, still merge their steps: calls wait until something needs
// their arrays. Each loop here lets the host see, or change, something else in between.
// option: --mapping=systolic
// max-launches: 330
#include "device_memory.h"
#include "testing.h"

#include <cmath>
#include <utility>
#include <vector>

static void sweep(const float *u, float *v, int w, int h, float heat = 0) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = 0.2F * (u[i] + u[i - 1] + u[i + 1] + u[i - w] + u[i + w]) + heat;
    }
}

// More steps than the runtime lets wait.
static void with_progress(float *u, float *v, int w, int h, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h);
    if (t % 50 == 0)
      printf("step %d\n", t);
    float *old = u;
    u = v;
    v = old;
  }
}

static void with_snapshots(std::vector<float> &u, std::vector<float> &v, int w, int h) {
#pragma systole // fused
  for (int t = 30; t > 0; --t) {
    printf("%d\n", t);
    sweep(u.data(), v.data(), w, h, 0.001F * static_cast<float>(t));
    u.swap(v);
    if (t % 13 == 0)
      print_digest("v", v.data(), v.size() * sizeof(float));
    if (t % 11 == 0)
      printf("%a\n", u[w + 1]);
    if (t == 7)
      u[(2 * w) + 2] = static_cast<float>(puts("poked"));
  }
}

// The host rewrites what waiting steps have yet to read: a variable, a weight, a later sample and a whole row.
static void with_changing_inputs(float *u, float *v, float *samples, float *row, int w, int h) {
  float weights[12] = {0.1F, 0.2F, 0.3F}, gain = 1, rate = 0.25F;
  const float *gains = &gain;
#pragma systole // fused
  for (int t = 0; t < 40; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        float sum = samples[t] * row[x] * gains[t / 100];
        for (int d = 0; d < 3; ++d)
          sum += weights[d] * u[(y + d - 1) * w + x];
        v[y * w + x] = sum + rate * u[y * w + x + 1];
      }
    std::swap(u, v);
    samples[t] = static_cast<float>(printf("%d\n", t));
    samples[t + 1] += 1;
    if (t == 8)
      gain = 0.5F;
    if (t == 16)
      weights[1] = 0.15F;
    if (t == 24)
      row[5] = 3;
    if (t == 32)
      rate = 0.125F;
  }
}

struct Wave {
  double *old, *now, *next;
  int n;
};

// The energy is read now and then, and after a `break`.
static double with_rare_result(Wave s) {
  double peak = 0;
  int t = 0;
#pragma systole // fused
  while (true) {
    peak = 0;
    for (int i = 1; i < s.n - 1; ++i) {
      s.next[i] = 2 * s.now[i] - s.old[i] + 0.1 * (s.now[i - 1] - 2 * s.now[i] + s.now[i + 1]);
      peak = std::fmax(peak, s.next[i]);
    }
    s = {s.now, s.next, s.old, s.n};
    if (++t % 17 == 0)
      printf("%a\n", peak);
    if (t == 44)
      break;
  }
  return peak;
}

// Another region, and the updates of a data scope, come between the steps.
static void in_a_data_scope(float *u, float *v, int w, int h) {
  const int n = w * h;
#pragma systole data(u[0 : n], v[0 : n])
#pragma systole // fused
  for (int t = 0; t < 30; ++t) {
    sweep(u, v, w, h);
    printf("%d\n", t);
    std::swap(u, v);
    if (t % 14 == 13) {
#pragma systole update host(u[0 : n])
      print_digest("u", u, n * sizeof *u);
    }
    if (t == 20) {
      puts("halved");
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          u[y * w + x] *= 0.5F;
    }
  }
}

// With the call that leaves it, an exception ends the loop.
static void with_exception(float *u, float *v, int w, int h) {
  try {
#pragma systole // fused
    for (int t = 0;; ++t) {
      sweep(u, v, w, h);
      std::swap(u, v);
      if (printf("%d\n", t) > 2)
        throw t;
    }
  } catch (int last) {
    printf("%d %a\n", last, u[w + 1]);
  }
}

// The source of heat may be the very array that a step writes.
static void with_source(const float *source, float *u, float *v, int w, int h) {
#pragma systole // fused
  for (int t = 0; t < 9; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.5F * source[y * w + x] + 0.25F * (u[y * w + x - 1] + u[(y + 1) * w + x]);
    printf("%d\n", t);
    std::swap(u, v);
  }
}

// The host works out a value for each step, with its own sine.
static void with_a_clock(float *u, float *v, int w, int h, double end, double dt) {
#pragma systole                                   // fused
  for (double time = 0; time < end; time += dt) { // NOLINT(bugprone-float-loop-counter)
    sweep(u, v, w, h, static_cast<float>(std::sin(time)));
    for (int x = 0; x < w; ++x)
      v[x] = static_cast<float>(time * x);
    std::swap(u, v);
  }
}

int main() {
  const int w = 70, h = 31, n = w * h;
  float *u = random_floats(n), *v = random_floats(n), *samples = random_floats(41), *row = random_floats(w);
  with_progress(u, v, w, h, 1);
  float *device_u = upload(u, n), *device_v = upload(v, n);
  with_progress(device_u, device_v, w, h, 251);
  download(u, device_u, n);
  download(v, device_v, n);
  std::vector<float> a(u, u + n), b(v, v + n);
  with_snapshots(a, b, w, h);
  print_digest("a", a.data(), n * sizeof(float));
  print_digest("b", b.data(), n * sizeof(float));
  with_changing_inputs(u, v, samples, row, w, h);
  in_a_data_scope(u, v, w, h);
  with_exception(u, v, w, h);
  with_a_clock(u, v, w, h, 2.5, 0.1);
  with_source(a.data(), u, v, w, h);
  with_source(v, u, v, w, h);
  REPORT(u, n), REPORT(v, n), REPORT(samples, 41), REPORT(row, w);

  const Wave s = {random_doubles(900), random_doubles(900), random_doubles(900), 900};
  printf("%a\n", with_rare_result(s));
  REPORT(s.old, 900), REPORT(s.now, 900), REPORT(s.next, 900);
}
