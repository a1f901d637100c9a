// Strides that are held in variables: those that the bounds imply, those that they do not, and wrong guesses.
#include "testing.h"

#include <utility>

void locals(float *a, float *b, int n, int steps) {
  const int sy = n, sz = n * n;
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          const int i = (z * n + y) * n + x;
          b[i] = 0.1f * (a[i - 1] + a[i + 1] + a[i - sy] + 2 * a[i + sy] + a[i - sz] + 3 * a[i + sz]);
        }
    std::swap(a, b);
  }
}

// The names say nothing of which is which, and the caller may pass any distances.
void unnamed(double *a, double *b, long w, long h, long d, size_t p, size_t q, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (long k = 1; k < d - 1; ++k)
      for (long j = 1; j < h - 1; ++j)
        for (long i = 1; i < w - 1; ++i) {
          const double *here = a + k * w * h + j * w + i;
          b[k * w * h + j * w + i] = 0.2 * (*(here - p) + 2 * here[q] + here[1] + *(here - q));
        }
    std::swap(a, b);
  }
}

struct Grid {
  int nx, ny, stride;
  float *now, *next;

  void relax(int steps) {
#pragma systole steps(3) // fused
    for (int t = 0; t < steps; ++t) {
      for (int y = 1; y <= ny; ++y)
        for (int x = 1; x <= nx; ++x) {
          const int i = y * (nx + 2) + x;
          next[i] = 0.2f * (now[i - 1] + now[i + 1] + now[i - stride] + 2 * now[i + stride]);
        }
      std::swap(now, next);
    }
  }
};

// Neither stride has anything to do with the bounds, and the first that the subscript names is the smaller.
void padded(float *a, float *b, int w, int h, int d, int row, int plane, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = x + y * row + z * plane;
          b[i] = 0.1f * (a[i - 1] + a[i + 1] + a[i - row] + 2 * a[i + row] + a[i - plane] + 3 * a[i + plane]);
        }
    std::swap(a, b);
  }
}

void padded_planes_first(float *a, float *b, int w, int h, int d, const int *strides, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = z * strides[0] + y * strides[1] + x;
          b[i] = 0.1f * (a[i - 1] + a[i + 1] + a[i - strides[1]] + 3 * a[i + strides[0]]);
        }
    std::swap(a, b);
  }
}

// The loop stays on the host, and changes the stride now and then.
void printing(float *a, float *b, int w, int h, int below, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        b[y * w + x] = 0.3f * (a[y * w + x - 1] + a[y * w + x + below] + a[y * w + x - below]);
    std::swap(a, b);
    if (t % 7 == 6)
      printf("step %d\n", t), below = below == w ? w - 1 : w;
  }
}

static void differences(const float *in, float *out, unsigned w, unsigned h, unsigned along) {
#pragma systole mapping(systolic)
  for (unsigned y = 1; y + 1 < h; ++y)
    for (unsigned x = 1; x + 1 < w; ++x)
      out[y * w + x] = in[y * w + x + along] - 2 * in[y * w + x] + in[y * w + x - along];
}

// As NumPy has them: in bytes, along every axis.
static void view(const char *in, float *out, int w, int h, long down, long across) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x) {
      const auto at = [&](int j, int i) { return *reinterpret_cast<const float *>(in + j * down + i * across); };
      out[y * w + x] = at(y, x) - at(y - 1, x) * at(y, x - 1);
    }
}

int main() {
  for (const bool isTransposed : {false, true}) {
    float *in = random_floats(70 * 21), *out = random_floats(70 * 21);
    view(reinterpret_cast<const char *>(in), out, 70, 21, isTransposed ? 4 : 4 * 70, isTransposed ? 4 * 21 : 4);
    REPORT(out, 70 * 21), free(in);
  }
  for (const int n : {2, 5, 36}) {
    const int cells = n * n * n;
    float *a = random_floats(cells), *b = random_floats(cells);
    locals(a, b, n, 5);
    REPORT(a, cells), REPORT(b, cells);
  }
  const int w = 70, h = 21, d = 14, cells = w * h * d;
  for (const auto &[p, q] : {std::pair(w, w * h), {w * h, w}, {1, w + 1}, {0, 0}}) {
    double *a = random_doubles(cells), *b = random_doubles(cells);
    unnamed(a, b, w, h, d, p, q, 4);
    REPORT(a, cells), REPORT(b, cells);
  }
  for (const int stride : {202, 201}) {
    Grid grid = {200, 60, stride, random_floats(202 * 62), random_floats(202 * 62)};
    grid.relax(7);
    REPORT(grid.now, 202 * 62), REPORT(grid.next, 202 * 62);
  }
  const int strides[] = {75 * 23, 75}, all = strides[0] * d;
  float *a = random_floats(all), *b = random_floats(all);
  padded(a, b, w, h, d, strides[1], strides[0], 5);
  padded_planes_first(a, b, w, h, d, strides, 4);
  printing(a, b, 200, 60, 200, 30);
  for (const int along : {1, w, w - 1})
    differences(a, b, w, h, along), print_digest("differences", b, all * sizeof *b);
  REPORT(a, all), REPORT(b, all);
}
