// A tap loop's divisions and square roots skip their slow paths, and the loop runs again where one was needed.
// mapping: systolic
#include "testing.h"

#include <cmath>
#include <utility>

namespace {

constexpr int kWidth = 140, kHeight = 25, kCells = kWidth * kHeight;

template <class T> void smooth(const T *in, T *out, int w, int h) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      T sum = 0, total = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i) {
          const T v = in[(y + j) * w + x + i], weight = 1 / (1 + std::sqrt(v / (in[y * w + x] + i * i)));
          sum += weight, total += v > T(0.5) ? weight / v : 0;
        }
      out[y * w + x] = sum - total;
    }
}

template <class T> void steps(T *u, T *v, int w, int h) {
#pragma systole
  for (int t = 0; t < 6; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        T least = 3;
        for (int j = -1; j <= 1; ++j)
          for (int i = -1; i <= 1; ++i)
            least = std::fmin(least, (i + 2) / u[(y + j) * w + x + i]);
        v[y * w + x] = least;
      }
    std::swap(u, v);
  }
}

template <class T> void run() {
  static T a[kCells], b[kCells];
  for (T &value : a) // Some are zero, and some so small that their reciprocals overflow.
    value = next_random() % 50 == 0 ? std::ldexp(T(next_random() % 2), -140) : T(1 + next_random() % 999) / 700;
  steps(a, b, kWidth, kHeight);
  print_digest("steps", b, sizeof b);
  for (int i = 0; i < kCells; i += 37)
    a[i] = 0;
  smooth(a, b, kWidth, kHeight);
  for (T &value : b)
    value = std::isnan(value) ? -1 : value;
  print_digest("smooth", b, sizeof b);
}

} // namespace

int main() {
  run<float>();
  run<double>();
}
