// Buffers that each row or plane rewrites, and short loops of sweeps inside a time step.
// max-launches: 420
#include "testing.h"

enum { LONGEST = 300 };

void separable(int h, int w, const float in[h][w], float out[h][w], float *line) {
#pragma systole
  for (int y = 1; y < h - 1; ++y) {
    for (int x = 0; x < w; ++x)
      line[x] = in[y - 1][x] + 2 * in[y][x] + in[y + 1][x];
    for (int x = 2; x < w - 2; ++x) {
      float sum = 0;
      for (int dx = -2; dx <= 2; ++dx)
        sum += line[x + dx];
      out[y][x] = sum / 20;
    }
  }
}

// One buffer feeds another, has ghost cells, and is updated in place.
void chain(int h, int w, const float in[h][w], float out[h][w], float *padded, float *flux) {
#pragma systole
  for (int y = h - 1; y >= 0; --y) {
    for (int x = 0; x < w; ++x)
      padded[x + 1] = in[y][x] * in[y][x];
    padded[0] = 0, padded[w + 1] = in[y][w - 1];
    for (int x = 0; x <= w; ++x)
      flux[x] = padded[x + 1] - padded[x];
    for (int x = 0; x <= w; ++x)
      flux[x] *= 0.25f;
    for (int x = 0; x < w; ++x)
      out[y][x] = in[y][x] + flux[x + 1] - flux[x];
  }
}

void in_time(int h, int w, float *a, float *b, float *flux, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y) {
      for (int x = 0; x < w - 1; ++x)
        flux[x] = 0.2f * (a[y * w + x + 1] - a[(y - 1) * w + x]);
      for (int x = 1; x < w - 1; ++x)
        b[y * w + x] = a[y * w + x] + flux[x] - flux[x - 1];
    }
    float *held = a;
    a = b, b = held;
  }
}

static void half_step(int h, int w, const float *from, float *to, float *line) {
  for (int y = 1; y < h - 1; ++y) {
    for (int x = 0; x < w; ++x)
      line[x] = from[(y - 1) * w + x] + from[(y + 1) * w + x];
    for (int x = 1; x < w - 1; ++x)
      to[y * w + x] = 0.25f * (line[x - 1] + line[x + 1]);
  }
}

void there_and_back(int h, int w, float *a, float *b, int steps) {
  float line[LONGEST];
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t)
    half_step(h, w, a, b, line), half_step(h, w, b, a, line);
}

// Each row declares buffers of its own.
void declared_inside(int h, int w, float *a, float *b, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y) {
      float sums[w], squares[4096];
      for (int x = 0; x < w; ++x)
        sums[x] = a[(y - 1) * w + x] + a[(y + 1) * w + x], squares[x] = a[y * w + x] * a[y * w + x];
      for (int x = 1; x < w - 1; ++x)
        b[y * w + x] = 0.2f * (sums[x - 1] + sums[x + 1]) + 0.01f * squares[x + 1];
    }
    float *held = a;
    a = b, b = held;
  }
}

void by_planes(int d, int h, int w, const float in[d][h][w], float out[d][h][w], float plane[h][w]) {
#pragma systole
  for (int z = 1; z < d - 1; ++z) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        plane[y][x] = in[z - 1][y][x] - in[z + 1][y][x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        out[z][y][x] = plane[y - 1][x] + plane[y][x + 1] * plane[y + 1][x - 1];
  }
}

// If `filled` is less than w, each row also reads what was in the buffer before.
void partly_filled(int h, int w, const float in[h][w], float out[h][w], float *line, int filled) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    for (int x = 0; x < filled; ++x)
      line[x] = 2 * in[y][x];
    for (int x = 1; x < w; ++x)
      out[y][x] = line[x] - line[x - 1];
  }
}

// These need their buffers: one passes from row to row, and the other keeps what its row overwrites.
void needed(int h, int w, float a[h][w], float *above, float *line) {
#pragma systole
  {
    for (int y = 0; y < h; ++y) {
      for (int x = 0; x < w; ++x)
        above[x] = 0.5f * above[x] + a[y][x];
      for (int x = 1; x < w; ++x)
        a[y][x] = above[x - 1];
    }
    for (int y = 0; y < h; ++y) {
      float copy[w];
      for (int x = 0; x < w; ++x)
        line[x] = copy[x] = a[y][x];
      for (int x = 1; x < w; ++x)
        a[y][x] = line[x] - 0.5f * copy[x - 1];
    }
  }
}

void sweeps_in_a_step(int h, int w, float *p, float *q, float *u, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int sweep = 0; sweep < 3; ++sweep) {
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          q[y * w + x] = 0.2f * (p[y * w + x - 1] + p[(y + 1) * w + x] + u[y * w + x]) * (1 + sweep);
      float *held = p;
      p = q, q = held;
    }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        u[y * w + x] -= 0.1f * (p[y * w + x + 1] - p[y * w + x - 1]);
  }
}

void stages_in_a_loop(int n, float *u, float *trial, float *slope, int steps) {
  static const float weights[] = {0.25f, 0.5f, 1};
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t)
    for (int stage = 0; stage < 3; ++stage) {
      const float *from = stage == 0 ? u : trial;
      for (int i = 1; i < n - 1; ++i)
        slope[i] = from[i - 1] - from[i + 1];
      for (int i = 1; i < n - 1; ++i)
        (stage == 2 ? u : trial)[i] = u[i] + 0.1f * weights[stage] * slope[i];
    }
}

// The row is short enough to be written out, and what reads it has a counter that isl cannot follow.
static void short_row(int h, long first, const float *in, float *out, float *row) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    for (unsigned x = 0; x < 4; ++x)
      row[x] = 2 * in[y * 4 + x];
    for (long at = first; at < 4; ++at) {
      const unsigned x = at;
      out[y * 4 + x] = row[x] + row[(int)x < 3 ? (int)x + 1 : 3];
    }
  }
}

int main(void) {
  static const int sizes[][2] = {{1, 1}, {17, 5}, {200, 45}};
  for (size_t size = 0; size < COUNT(sizes); ++size) {
    const int w = sizes[size][0], h = sizes[size][1], n = w * h;
    float *a = random_floats(4 * n), *b = random_floats(4 * n), *c = random_floats(n + 2), *d = random_floats(w + 1);
#define STEP(call)                                                                                                     \
  (call, print_digest(#call, a, 16 * n), print_digest("b", b, 16 * n), print_digest("c", c, 4 * n + 8),                \
   print_digest("d", d, 4 * w + 4))
    STEP(separable(h, w, (void *)a, (void *)b, c));
    STEP(chain(h, w, (void *)b, (void *)a, c, d));
    STEP(in_time(h, w, a, b, d, 7));
    STEP(in_time(h, w, a, b, d, 4));
    STEP(there_and_back(h, w, a, b, 5));
    STEP(declared_inside(h, w, a, b, 5));
    STEP(by_planes(4, h, w, (void *)a, (void *)b, (void *)c));
    STEP(partly_filled(h, w, (void *)a, (void *)b, d, w));
    STEP(sweeps_in_a_step(h, w, a, b, c, 5));
    STEP(stages_in_a_loop(n, a, b, c, 6));
    if (h == 5)
      STEP(short_row(h, 1, a, b, d));
    if (h < 10)
      STEP(partly_filled(h, w, (void *)b, (void *)a, d, w / 2)), STEP(needed(h, w, (void *)a, c, d));
    free(a), free(b), free(c), free(d);
  }
}
