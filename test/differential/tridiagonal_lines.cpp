// Each line is solved with work arrays that all lines share in the source. All lines still run at once.
// max-launches: 180
#include "testing.h"

#include <initializer_list>
#include <vector>

namespace {

constexpr int kSide = 48;

void with_local_arrays(const double (*u)[kSide], double (*v)[kSide]) {
#pragma systole
  for (int i = 1; i < kSide - 1; ++i) {
    double c[kSide], d[kSide];
    c[0] = d[0] = 0;
    for (int j = 1; j < kSide - 1; ++j) {
      const double pivot = 1.4 + 0.2 * c[j - 1];
      c[j] = -0.2 / pivot;
      d[j] = (u[i][j] + 0.2 * d[j - 1]) / pivot;
    }
    for (int j = kSide - 2; j >= 1; --j)
      v[i][j] = d[j] - c[j] * v[i][j + 1];
  }
}

void alternating_directions(double *u, double *v, double *c, double *d, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int x = 1; x < w - 1; ++x) {
      c[0] = 0, d[0] = u[x];
      for (int y = 1; y < h - 1; ++y) {
        const double pivot = 1.4 + 0.2 * c[y - 1];
        c[y] = -0.2 / pivot;
        d[y] = (0.5 * (u[y * w + x - 1] + u[y * w + x + 1]) + 0.2 * d[y - 1]) / pivot;
      }
      for (int y = h - 2; y >= 1; --y)
        v[y * w + x] = d[y] - c[y] * v[(y + 1) * w + x];
    }
    for (int y = h - 2; y >= 1; --y) {
      c[0] = 0, d[0] = v[y * w];
      for (int x = 1; x < w - 1; ++x) {
        const double pivot = 1.4 + 0.2 * c[x - 1];
        c[x] = -0.2 / pivot;
        d[x] = (0.5 * (v[(y - 1) * w + x] + v[(y + 1) * w + x]) + 0.2 * d[x - 1]) / pivot;
      }
      for (int x = w - 2; x >= 1; --x)
        u[y * w + x] = d[x] - c[x] * u[y * w + x + 1];
    }
  }
}

// As in a textbook: it overwrites its diagonal and its right-hand side.
void thomas(double off, std::vector<double> &b, std::vector<double> &d, std::vector<double> &x, int n) {
  for (int i = 1; i < n; ++i) {
    const double factor = off / b[i - 1];
    b[i] -= factor * off;
    d[i] -= factor * d[i - 1];
  }
  x[n - 1] = d[n - 1] / b[n - 1];
  for (int i = n - 2; i >= 0; --i)
    x[i] = (d[i] - off * x[i + 1]) / b[i];
}

void by_a_routine(double *u, int w, int h) {
  std::vector<double> b(w), d(w), x(w);
#pragma systole
  for (int y = 0; y < h; ++y) {
    for (int i = 0; i < w; ++i)
      b[i] = 3 + u[y * w + i], d[i] = u[y * w + i];
    thomas(-1, b, d, x, w);
    for (int i = 0; i < w; ++i)
      u[y * w + i] = x[i];
  }
  print_digest("work", b.data(), w * sizeof(double)), print_digest("work", x.data(), w * sizeof(double));
}

void down_a_volume(float *u, float *c, int w, int h, int depth) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = w - 1; x >= 0; --x) {
      c[0] = u[y * w + x];
      for (int z = 1; z < depth; ++z)
        c[z] = u[(z * h + y) * w + x] / (2 + c[z - 1]);
      for (int z = 0; z < depth; ++z)
        u[(z * h + y) * w + x] = c[depth - 1 - z];
    }
}

// Each row starts from the last one's buffer, and so they stay in order.
void carried(const double *u, double *v, double *c, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    for (int x = 0; x < w; ++x)
      v[y * w + x] = c[x] * u[y * w + x];
    for (int x = 0; x < w; ++x)
      c[x] = 0.5 * (c[x] + u[y * w + x]);
  }
}

} // namespace

int main() {
  for (const int size : {0, 1, 3, 6}) {
    const int w = SIZES[size][0], h = SIZES[size][1], n = w * h, longer = w > h ? w : h;
    double *u = random_doubles(n), *v = random_doubles(n), *c = random_doubles(longer), *d = random_doubles(longer);
    alternating_directions(u, v, c, d, w, h, 3);
    by_a_routine(u, w, h);
    carried(u, v, c, w, h);
    REPORT(u, n), REPORT(v, n), REPORT(c, longer), REPORT(d, longer);
  }
  float *volume = random_floats(35 * 50 * 9), *line = random_floats(9);
  down_a_volume(volume, line, 35, 50, 9);
  REPORT(volume, 35 * 50 * 9), REPORT(line, 9);
  double *u = random_doubles(kSide * kSide), *v = random_doubles(kSide * kSide);
  with_local_arrays(reinterpret_cast<const double (*)[kSide]>(u), reinterpret_cast<double (*)[kSide]>(v));
  REPORT(v, kSide * kSide), free(u);
}
