// Lists of sources and receivers in time loops whose steps merge.
// option: --steps=3
#include <utility>

#include "testing.h"

constexpr int kSteps = 11, kEntries = 14;

struct Point {
  float x, y, strength;
};

struct Survey {
  float *a, *b;
  int w, h, n, spacing;
  const int *at; // for each step
  const Point *points;
  const float *pulses;
  float *traces;
};

static void wave(float *older, const float *newer, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      older[i] = newer[i] - older[i] + 0.2f * (newer[i - 1] + newer[i + 1] + newer[i - w] + newer[i + w]);
    }
}

void fixed(Survey s) {
#pragma systole steps(4) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    for (int i = 0; i < s.n; ++i)
      s.a[s.at[i]] += s.pulses[t * s.n + i];
    for (int r = 0; r < s.n; ++r)
      s.traces[r * kSteps + t] = s.a[s.at[kEntries + r / 2]];
    std::swap(s.a, s.b);
  }
}

// The last to store to a cell wins, the list and the steps run backwards, and some entries are unused.
void moving(Survey s) {
#pragma systole steps(3) // fused
  for (int t = kSteps - 1; t >= 0; --t) {
    for (int r = 0; r < s.n; ++r)
      s.traces[t * s.n + r] = s.a[s.at[t * kEntries + r]];
    for (int i = s.n - 1; i >= 0; --i)
      if (s.at[t * kEntries + i] % 7 != 3)
        s.b[s.at[t * kEntries + i]] = s.pulses[i];
    wave(s.a, s.b, s.w, s.h);
    std::swap(s.a, s.b);
  }
}

void bilinear(Survey s) {
#pragma systole steps(3) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    for (int i = 0; i < s.n && t < 7; ++i) {
      const Point &p = s.points[i];
      const int x = int(p.x), y = int(p.y);
      const float dx = p.x - x, dy = p.y - y;
      s.a[y * s.w + x] += (1 - dx) * (1 - dy) * p.strength;
      s.a[y * s.w + x + 1] += dx * (1 - dy) * p.strength;
      s.a[(y + 1) * s.w + x] += (1 - dx) * dy * p.strength;
      s.a[(y + 1) * s.w + x + 1] += dx * dy * p.strength;
    }
    if (t % 2 == 0)
      for (int r = 0; r < s.n; ++r) {
        float sum = 0;
        for (int j = 0; j < 2; ++j)
          for (int i = 0; i < 2; ++i)
            sum += s.a[(int(s.points[r].y) + j) * s.w + int(s.points[r].x) + i];
        s.traces[t / 2 * s.n + r] = sum;
      }
    std::swap(s.a, s.b);
  }
}

void evenlySpaced(Survey s) {
#pragma systole steps(4) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    wave(s.b, s.a, s.w, s.h);
    for (int i = 0; i < s.n; ++i)
      s.b[s.h / 2 * s.w + 1 + i * s.spacing] *= s.pulses[i];
    for (int r = 0; r < s.n; ++r)
      s.traces[t * s.n + r] = s.a[(r + 1) * s.w + 2 + r * s.spacing] - s.b[(r + 1) * s.w + 1 + r * s.spacing];
  }
}

// Without a step, nothing reads the list.
void noSteps(Survey s) {
  s.at = nullptr;
#pragma systole steps(2)
  for (int t = 0; t < s.n - kEntries; ++t) {
    wave(s.a, s.b, s.w, s.h);
    wave(s.b, s.a, s.w, s.h);
    for (int r = 0; r < s.n; ++r)
      s.traces[t * s.n + r] = s.a[s.at[r]];
  }
}

// No cell is counted twice.
void counted(Survey s) {
  int positive = 0;
#pragma systole
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    for (int y = 1; y < s.h - 1; ++y)
      for (int x = 1; x < s.w - 1; ++x)
        positive += s.a[y * s.w + x] > 0;
    for (int r = 0; r < s.n; ++r)
      s.traces[t * s.n + r] = s.a[s.at[r]];
    std::swap(s.a, s.b);
  }
  printf("%d\n", positive);
}

void pointAndGuardedList(Survey s) {
#pragma systole steps(4) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    s.a[s.h / 2 * s.w + s.w / 3] += 1;
    if (t < 5)
      for (int i = 0; i < 2; ++i)
        s.a[s.at[i]] = s.pulses[i];
    std::swap(s.a, s.b);
  }
}

// The host reads a cell that only the list touches.
void withProgress(Survey s) {
  float *a = s.a, *b = s.b, *traces = s.traces;
  const float *pulses = s.pulses;
  const int *at = s.at, w = s.w, h = s.h, n = s.n;
#pragma systole steps(3) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(a, b, w, h);
    for (int i = 0; i < n; ++i)
      a[at[i]] += pulses[t];
    for (int r = 0; r < n; ++r)
      traces[t * n + r] = a[at[kEntries + r]];
    std::swap(a, b);
    if (t == 9)
      printf("step %d: %a\n", t, b[at[3]]);
  }
}

void towed(Survey s) {
#pragma systole steps(4) // fused
  for (int t = 0; t < kSteps; ++t) {
    wave(s.a, s.b, s.w, s.h);
    for (int r = 0; r < 3; ++r)
      s.traces[t * 3 + r] = s.a[s.h / 2 * s.w + 1 + t / 2 + 2 * r];
    std::swap(s.a, s.b);
  }
}

void torus(Survey s) {
  const int w = s.w, h = s.h;
#pragma systole steps(5) // fused
  for (int t = 0; t < kSteps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        s.b[y * w + x] = 0.5f * (s.a[y * w + (x + 1) % w] + s.a[(y + h - 1) % h * w + x]);
    for (int i = 0; i < s.n; ++i)
      for (int j = 0; j < 2; ++j)
        s.b[s.at[i] - j * (w + 1)] = 0.5f * s.b[s.at[i] - j * (w + 1)] + s.pulses[t];
    std::swap(s.a, s.b);
  }
}

void line(Survey s) {
#pragma systole steps(4) // fused
  for (int t = 0; t < kSteps; ++t) {
    for (int i = 1; i < s.w * s.h - 1; ++i)
      s.b[i] = 0.5f * (s.a[i - 1] + s.a[i + 1]);
    s.b[s.at[0]] += 1;
    for (int r = 0; r < s.n; ++r)
      s.traces[t * s.n + r] = s.b[s.at[r]];
    std::swap(s.a, s.b);
  }
}

void volume(float *u, float *v, int n, const int *xs, const int *ys, const int *zs, int count, float *traces) {
#pragma systole steps(2) // fused
  for (int t = 0; t < 5; ++t) {
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          v[i] = 0.25f * (u[i - 1] + u[i + n] + u[i - n * n] + u[i + n * n]);
        }
    for (int i = 0; i < count; ++i)
      v[(zs[i] * n + ys[i]) * n + xs[i]] += i;
    for (int r = 0; r < count; ++r)
      traces[t * count + r] = v[(xs[r] * n + zs[r]) * n + ys[r]];
    std::swap(u, v);
  }
}

static void tryGrid(int w, int h, int n, bool hasStray) {
  int at[kSteps * kEntries];
  for (int i = 0; i < kSteps * kEntries; ++i)
    at[i] = i % 3 == 2 ? at[i / 2] : int((1 + next_random() % (h - 2)) * w + 1 + next_random() % (w - 2));
  at[1] = at[kEntries] = w + 1;
  at[3] = hasStray ? 2 * w : (h - 1) * w - 2;
  Point points[kEntries];
  for (Point &point : points)
    point = {1 + next_random() % (4 * (w - 3)) / 4.0f, 1 + next_random() % (4 * (h - 3)) / 4.0f,
             next_random() % 100 / 77.0f};
  float *pulses = random_floats(kSteps * kEntries);
  for (const auto loop : {fixed, moving, bilinear, evenlySpaced, noSteps, counted, pointAndGuardedList, withProgress,
                          towed, torus, line}) {
    const Survey s = {random_floats(w * h),
                      random_floats(w * h),
                      w,
                      h,
                      n,
                      w / (kEntries + 1),
                      at,
                      points,
                      pulses,
                      random_floats(kSteps * kEntries)};
    loop(s);
    REPORT(s.a, w * h), REPORT(s.b, w * h), REPORT(s.traces, kSteps * kEntries);
  }
  free(pulses);
}

int main() {
  tryGrid(15, 16, kEntries, false);
  tryGrid(150, 70, kEntries, false);
  tryGrid(150, 70, 5, true);
  tryGrid(40, 33, 0, false);
  const int n = 21, xs[] = {1, 10, 10, 19}, ys[] = {1, 9, 9, 4}, zs[] = {1, 11, 11, 19};
  float *u = random_floats(n * n * n), *v = random_floats(n * n * n), *traces = random_floats(20);
  volume(u, v, n, xs, ys, zs, 4, traces);
  REPORT(u, n * n * n), REPORT(v, n * n * n), REPORT(traces, 20);
}
