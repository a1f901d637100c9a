// Time loops that keep a clock, or factors that change from step to step, and still merge.
#include "testing.h"

enum { kSteps = 9 };

static void sweep(const float *u, float *v, int w, int h, float rate) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = u[i] + rate * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w] - 4 * u[i]);
    }
}

float clockAtASource(float *u, float *v, int w, int h, int steps, const float *intervals) {
  float time = intervals[0];
#pragma systole steps(4) // fused
  for (int t = 0; t < steps; ++t) {
    sweep(u, v, w, h, 0.2f);
    v[2 * w + 2] += time * time;
    time += 0.1f;
    float *old = u;
    u = v, v = old;
  }
  return time;
}

// As in Chebyshev's acceleration. Each factor follows from both, and is used before and after it changes.
float factors(float *u, float *v, int w, int h, int steps, const float *intervals) {
  float omega = 1, rho = intervals[1];
#pragma systole steps(3) // fused
  for (int t = steps; t > 0; --t) {
    sweep(u, v, w, h, 0.1f * omega);
    omega = 1 / (1 + 0.25f * rho * rho * omega);
    rho = 0.9f * rho + 0.1f * omega;
    sweep(v, u, w, h, 0.1f * omega);
  }
  return omega + rho;
}

float unevenSteps(float *u, float *v, int w, int h, int steps, const float *intervals) {
  double time = 0;
  int pulses = 0;
#pragma systole steps(2) // fused
  for (int t = 2; t < steps; ++t) {
    time += intervals[t];
    if (intervals[t] > 0)
      ++pulses;
    sweep(u, v, w, h, 0.2f);
    for (int y = 0; y < h; ++y)
      v[y * w] = (float)time + pulses;
    sweep(v, u, w, h, 0.2f);
  }
  return (float)time;
}

int main(void) {
  float (*const loops[])(float *, float *, int, int, int, const float *) = {clockAtASource, factors, unevenSteps};
  const int sizes[][3] = {{5, 4, 0}, {5, 4, 1}, {7, 9, 4}, {150, 40, kSteps}};
  float *intervals = random_floats(kSteps);
  for (int loop = 0; loop < 3; ++loop)
    for (int i = 0; i < 4; ++i) {
      const int w = sizes[i][0], h = sizes[i][1];
      float *u = random_floats(w * h), *v = random_floats(w * h);
      printf("%a\n", loops[loop](u, v, w, h, sizes[i][2], intervals));
      REPORT(u, w * h), REPORT(v, w * h);
    }
  free(intervals);
}
