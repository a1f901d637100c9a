// Loops that stay on the host, since they print or test a residual, and number their time levels or count their steps.
#include <algorithm>
#include <cmath>
#include <vector>

#include "testing.h"

static float relax(const float *u, float *v, int w, int h) {
  float change = 0;
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
      change = std::max(change, std::fabs(v[i] - u[i]));
    }
  return change;
}

int flipped(float *a, int w, int h, int now, float tolerance) {
  float change = 1;
  int t = 0;
#pragma systole steps(4) // fused
  for (; t < 40 && change > tolerance; ++t) {
    change = relax(a + now * w * h, a + (1 - now) * w * h, w, h);
    now = 1 - now;
  }
  return 2 * t + now;
}

int byRemainder(float *a, int w, int h, int now, float) {
#pragma systole steps(3) // fused
  for (int t = 0; t < 23; ++t) {
    relax(a + now * w * h, a + (now + 1) % 2 * w * h, w, h);
    if (t % 10 == 0)
      printf("step %d\n", t);
    now = (now + 1) % 2;
  }
  return now;
}

// The levels take turns only at first.
int stopsTurning(float *a, int w, int h, int now, float) {
#pragma systole
  for (int t = 0; t < 14; ++t) {
    relax(a + now * w * h, a + (1 - now) * w * h, w, h);
    a[w + 1] += t;
    if (t == 13)
      printf("done\n");
    now = t < 6 ? 1 - now : now;
  }
  return now;
}

int exchanged(float *a, int w, int h, int now, float tolerance) {
  int next = now == 0, t = 0;
#pragma systole steps(4) // fused
  while (t < 40) {
    const float change = relax(a + now * w * h, a + next * w * h, w, h);
    if (change < tolerance)
      break;
    std::swap(now, next);
    ++t;
  }
  return 2 * t + now;
}

int tableOfPointers(float *a, int w, int h, int now, float tolerance) {
  float *grids[2] = {a, a + w * h};
  int t = now;
#pragma systole steps(4) // fused
  for (; t < 40; ++t) {
    const float change = relax(grids[t % 2], grids[(t + 1) % 2], w, h);
    printf("%d %a\n", t, change);
    if (change < tolerance)
      break;
  }
  return t;
}

#define FOR(i, n) for (int i = 0; i < n; ++i)

int flippedBit(float *a, int w, int h, int now, float tolerance) {
  float *grids[2] = {a, a + w * h};
#pragma systole steps(4) // fused
  FOR(t, 40) {
    const float change = relax(grids[now], grids[now ^ 1], w, h);
    now ^= 1;
    printf("%d %a\n", t, change);
    if (change < tolerance)
      break;
  }
  return now;
}

int rampedWall(float *a, int w, int h, int, float tolerance) {
  float *u = a, *v = a + w * h, change = 1;
  int t = 0;
#pragma systole steps(4) // fused
  for (; t < 40 && change > tolerance; ++t) {
    change = relax(u, v, w, h);
    for (int x = 0; x < w; ++x)
      v[x] = 1.0f / (t + 1);
    std::swap(u, v);
  }
  return t;
}

int assignedVectors(float *a, int w, int h, int, float tolerance) {
  std::vector<float> u(a, a + w * h), old(u.size());
  float change = 1;
  int t = 0;
#pragma systole steps(4) // fused
  for (; t < 40 && change > tolerance; ++t) {
    old = u;
    change = relax(old.data(), u.data(), w, h);
  }
#pragma systole steps(3) // fused
  for (int more = 0; more < 7; ++more) {
    for (size_t i = 1; i + 1 < u.size(); ++i)
      old[i] = 0.5f * (u[i - 1] + u[i + 1]);
    old.back() = 0.5f;
    u = old;
  }
  std::copy(old.begin(), old.end(), std::copy(u.begin(), u.end(), a));
  return t;
}

// Only the host can give it a size.
int emptyVector(float *a, int w, int h, int, float) {
  std::vector<float> u(a, a + w * h), old;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    old = u;
    relax(old.data(), u.data(), w, h);
  }
  std::copy(old.begin(), old.end(), std::copy(u.begin(), u.end(), a));
  return 0;
}

// Each step has a row of its own.
int history(float *a, int w, int h, int, float) {
#pragma systole
  for (int t = 0; t + 1 < h; ++t) {
    for (int x = 1; x < w - 1; ++x)
      a[(t + 1) * w + x] = 0.5f * (a[t * w + x - 1] + a[t * w + x + 1]);
    if (t % 10 == 0)
      printf("step %d\n", t);
  }
  return 0;
}

int main() {
  const int sizes[][3] = {{3, 3, 0}, {9, 5, 1}, {140, 33, 0}, {131, 30, 1}};
  for (const auto loop : {flipped, byRemainder, stopsTurning, exchanged, tableOfPointers, flippedBit, rampedWall,
                          assignedVectors, emptyVector, history})
    for (const auto &[w, h, first] : sizes) {
      float *a = random_floats(2 * w * h);
      printf("%d\n", loop(a, w, h, first, first ? 0.13f : 0.2f));
      REPORT(a, 2 * w * h);
    }
}
