// Lists of sources are scattered into a field in their order, and lists of receivers read it, all on the GPU.
// max-copies: 180
// max-launches: 390
#include "testing.h"

#include <utility>

constexpr int kSteps = 5, kSources = 70, kReceivers = 9;

static void wave(float *older, const float *newer, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      older[i] = newer[i] - older[i] + 0.2f * (newer[i - 1] + newer[i + 1] + newer[i - w] + newer[i + w]);
    }
}

// Some sources share a cell, and some lie in corners that no stencil reads.
void fixed(float *a, float *b, int w, int h, int steps, const int *at, const float *pulses, int n, float *traces) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(a, b, w, h);
    for (int s = 0; s < n; ++s)
      a[at[s]] += pulses[t * n + s];
    for (int r = 0; r < kReceivers; ++r)
      traces[t * kReceivers + r] = a[at[2 * r]];
    std::swap(a, b);
  }
}

// They move by a table. The last to store to a cell wins, the list runs backwards, and negative places are unused.
void hard(float *a, float *b, int w, int h, int steps, const int *at, const float *pulses, int n) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int s = n - 1; s >= 0; --s)
      if (at[t * n + s] % 7 != 3)
        b[at[t * n + s]] = pulses[s];
    wave(a, b, w, h);
    std::swap(a, b);
  }
}

struct Source {
  float x, y, speed, strength;
};

// Each is spread over four cells, and so is each receiver.
void bilinear(float *a, float *b, int w, int h, int steps, const Source *sources, int n, float *traces) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(a, b, w, h);
    for (int s = 0; s < n; ++s) {
      const Source &source = sources[s];
      const int x = int(source.x), y = int(source.y);
      const float dx = source.x - x, dy = source.y - y;
      a[y * w + x] += (1 - dx) * (1 - dy) * source.strength;
      a[y * w + x + 1] += dx * (1 - dy) * source.strength;
      a[(y + 1) * w + x] += (1 - dx) * dy * source.strength;
      a[(y + 1) * w + x + 1] += dx * dy * source.strength;
    }
    for (int r = 0; r < kReceivers; ++r) {
      float sum = 0;
      for (int j = 0; j < 2; ++j)
        for (int i = 0; i < 2; ++i)
          sum += a[(int(sources[r].y) + j) * w + int(sources[r].x) + i];
      traces[t * kReceivers + r] = sum;
    }
    std::swap(a, b);
  }
}

// The region moves them itself, and each covers a square whose size the call gives.
void drifting(float *a, float *b, int w, int h, int steps, Source *sources, int n, int size) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(a, b, w, h);
    for (int s = 0; s < n; ++s) {
      sources[s].x += sources[s].speed;
      a[int(sources[s].y) * w + int(sources[s].x)] -= sources[s].strength;
    }
    for (int s = 0; s < n; ++s)
      for (int j = 0; j < size; ++j)
        for (int i = 0; i < size; ++i)
          a[(int(sources[s].y) + j) * w + int(sources[s].x) + i] *= 0.9f + 0.01f * s;
    std::swap(a, b);
  }
}

// One source on a curve, and pairs that pass an amount from one cell to another.
void coupled(float *a, float *b, int w, int h, int steps, const int *at, int n, float speed) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(a, b, w, h);
    a[(1 + t * t / 8) * w + int(2 + speed * t)] += 1;
    for (int s = 0; s + 1 < n; s += 2) {
      const float amount = 0.25f * a[at[s]];
      a[at[s]] -= amount;
      a[at[s + 1]] += amount;
    }
    std::swap(a, b);
  }
}

// Progress is printed, so each step is a call of its own.
void watched(float *a, float *b, int w, int h, int steps, const int *at, const float *pulses, int n) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(a, b, w, h);
    for (int s = 0; s < n; ++s)
      if (a[at[t * n + s]] < pulses[s])
        a[at[t * n + s]] = pulses[s];
    printf("step %d\n", t);
    std::swap(a, b);
  }
}

// The data decides whether the stencil reads the last column, which is no place of a source.
void upwind(float *a, float *b, int w, int h, int steps, const Source *sources, int n) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w - 1; ++x)
        b[y * w + x] = a[(y - 1) * w + x] < a[y * w + x] ? a[y * w + x + 1] : 0.5f;
    for (int s = 0; s < n; ++s)
      b[int(sources[s].y) * w + int(sources[s].x)] += sources[s].strength;
    std::swap(a, b);
  }
}

static void tryGrid(int w, int h, int n) {
  const int cells = w * h;
  float *a = random_floats(cells), *b = random_floats(cells), *pulses = random_floats(kSteps * kSources);
  float *traces = random_floats(kSteps * kReceivers);
  const auto show = [&] {
    print_digest("a", a, cells * sizeof *a), print_digest("b", b, cells * sizeof *b);
    print_digest("traces", traces, kSteps * kReceivers * sizeof *traces);
  };
  int at[kSteps * kSources];
  for (int i = 0; i < kSteps * kSources; ++i)
    at[i] = i % 3 == 2 ? at[i / 2] : int(next_random() % cells);
  at[1] = at[kSources + 4] = 0, at[4] = at[2 * kSources] = cells - 1;
  Source sources[kSources];
  for (Source &source : sources)
    source = {1 + next_random() % (4 * (w - 6)) / 4.0f, 1 + next_random() % (4 * (h - 4)) / 4.0f,
              next_random() % 3 / 4.0f, next_random() % 100 / 77.0f};

  fixed(a, b, w, h, kSteps, at, pulses, n, traces), show();
  hard(a, b, w, h, kSteps, at, pulses, n), show();
  bilinear(a, b, w, h, kSteps, sources, n, traces), show();
  drifting(a, b, w, h, kSteps, sources, n, 2), show();
  coupled(a, b, w, h, kSteps, at, n, 0.7f), show();
  watched(a, b, w, h, kSteps, at, pulses, n), show();
  upwind(a, b, w, h, kSteps, sources, n), show();
#pragma systole data(a[0 : cells], b[0 : cells])
  {
    hard(a, b, w, h, kSteps, at, pulses, n);
    fixed(a, b, w, h, kSteps, at, pulses, n, traces);
  }
  show();
  free(a), free(b), free(pulses), free(traces);
}

int main() {
  tryGrid(9, 6, kSources);
  tryGrid(40, 13, 33);
  tryGrid(8, 7, 0);
}
