// The region cannot know that `n` is `w * h`. It guesses so, and has general kernels for any other count.
// mapping: systolic
// mapping: parallel
#include "testing.h"

static void walls(float *u, float *v, int w, int h, int n) {
#pragma systole // fused
  for (int t = 0; t < 9; t++) {
    for (int i = w; i < n - w; i++)
      if (i % w != 0 && i % w != w - 1)
        v[i] = 0.25F * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
    float *old = u;
    u = v;
    v = old;
  }
}

// The rows above and below are neighbours, and no planes of their own.
static void copied_walls(float *u, float *v, int w, int h, int n) {
#pragma systole // fused
  for (int t = 0; t < 6; t++) {
    for (int i = 0; i < n; i++) {
      const int x = i % w, y = i / w;
      v[i] = x == 0 || y == 0 || x == w - 1 || y == h - 1 ? u[i] : 0.25F * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
    }
    float *old = u;
    u = v;
    v = old;
  }
}

static void copied_back(float *u, float *v, int w, int h, int n) {
#pragma systole // fused
  for (int t = 0; t < 6; t++) {
    for (int i = 0; i < n; i++) {
      const int x = i % w, y = i / w;
      if (x > 0 && x < w - 1 && y > 0 && y < h - 1)
        v[i] = 0.25F * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
    }
    for (int i = 0; i < n; i++)
      u[i] = v[i];
  }
}

static void torus_by_remainders(float *u, float *v, int w, int h, int n) {
#pragma systole // fused
  for (int t = 0; t < 6; t++) {
    for (int i = 0; i < n; i++) {
      const int x = i % w, y = i / w;
      v[i] = 0.5F * (u[y * w + (x + 1) % w] + u[(y + h - 1) % h * w + x]);
    }
    float *old = u;
    u = v;
    v = old;
  }
}

static void torus_by_tests(float *u, float *v, int w, int h, int n) {
#pragma systole // fused
  for (int t = 0; t < 6; t++) {
    for (int i = 0; i < n; i++) {
      const int y = i / w, x = i - y * w;
      const int left = x ? x - 1 : w - 1, below = y == h - 1 ? 0 : y + 1;
      v[i] = 0.5F * (u[y * w + left] + u[below * w + x]);
    }
    float *old = u;
    u = v;
    v = old;
  }
}

static void with_a_residual(float *u, float *v, int w, int h, int n) {
  float most = 1;
#pragma systole // fused
  for (int t = 0; t < 9 && most > 1e-3F; t++) {
    most = 0;
    for (int i = 0; i < n; i++) {
      const int x = i % w, y = i / w;
      v[i] = 0.5F * (u[y * w + (x + 1) % w] + u[(y + 1) % h * w + x]);
      most = v[i] - u[i] > most ? v[i] - u[i] : most;
    }
    float *old = u;
    u = v;
    v = old;
  }
  printf("%a\n", most);
}

static void volume(float *u, float *v, int w, int h, int d, int n) {
#pragma systole // fused
  for (int t = 0; t < 4; t++) {
    for (int i = 0; i < n; i++) {
      const int x = i % w, y = i / w % h, z = i / (w * h);
      if (x > 0 && x < w - 1 && y > 0 && y < h - 1 && z > 0 && z < d - 1)
        v[i] = 0.25F * (u[i - 1] + u[i + w] + u[i - w * h] + u[i + w * h]);
    }
    float *old = u;
    u = v;
    v = old;
  }
}

static void by_the_place_in_a_plane(float *u, float *v, int w, int h, int d, int n) {
#pragma systole // fused
  for (int t = 0; t < 4; t++) {
    for (int i = 0; i < n; i++) {
      const int z = i / (w * h), rest = i - z * w * h, y = i % (w * h) / w, x = rest % w;
      if (i % w > 0 && x < w - 1 && y > 0 && rest / w < h - 1 && z > 0 && z < d - 1)
        v[i] = 0.25F * (u[i + 1] + u[i - w] + u[i - w * h] + u[i + w * h]);
    }
    float *old = u;
    u = v;
    v = old;
  }
}

static void by_subtracting(const float *u, float *v, size_t w, size_t h, size_t d) {
#pragma systole
  for (size_t i = 0; i < w * h * d; i++) {
    const size_t z = i / (w * h), rest = i - z * w * h, y = rest / w, x = rest - y * w;
    v[i] = (x > 0 ? u[i - 1] : 0) + (y + 1 < h ? u[i + w] : 0) + (z > 0 ? u[i - w * h] : 0);
  }
}

static void window(const float *in, float *out, int w, int h, size_t n) {
#pragma systole
  for (size_t i = 0; i < n; i++) {
    const int x = i % w, y = i / w;
    float sum = 0;
    for (int row = y - 2; row <= y + 2; row++)
      for (int column = x - 2; column <= x + 2; column++)
        if (row >= 0 && row < h && column >= 0 && column < w)
          sum += in[row * w + column];
    out[i] = sum;
  }
}

int main(void) {
  // Whole grids, one that lacks a row, and one that lacks a cell.
  const int grids[][3] = {{150, 70, 10500}, {1, 1, 1}, {3, 2, 6}, {150, 70, 10350}, {150, 70, 10499}};
  for (size_t i = 0; i < COUNT(grids); i++) {
    const int w = grids[i][0], h = grids[i][1], n = grids[i][2];
    float *u = random_floats(w * h), *v = random_floats(w * h);
    walls(u, v, w, h, n);
    copied_walls(u, v, w, h, n);
    copied_back(u, v, w, h, n);
    torus_by_remainders(u, v, w, h, n);
    torus_by_tests(u, v, w, h, n);
    with_a_residual(u, v, w, h, n);
    window(u, v, w, h, n);
    REPORT(u, w * h), REPORT(v, w * h);
  }
  const int w = 140, h = 40, d = 20, n = w * h * d;
  float *u = random_floats(n), *v = random_floats(n);
  volume(u, v, w, h, d, n);
  volume(u, v, w, h, d, n - w);
  by_the_place_in_a_plane(u, v, w, h, d, n);
  by_the_place_in_a_plane(v, u, w, h, d, n - w);
  by_subtracting(v, u, w, h, d);
  REPORT(u, n), REPORT(v, n);
}
