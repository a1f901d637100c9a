// Each instantiation is its own region: by type, by radius, by policy class and under `if constexpr`.
// mapping: systolic
#include <algorithm>
#include <type_traits>

#include "testing.h"

template <int Radius, class T> void boxMean(const T *in, T *out, int w, int h) {
  using Sum = std::conditional_t<std::is_integral_v<T>, int, T>;
  constexpr int kTaps = (2 * Radius + 1) * (2 * Radius + 1);
#pragma systole
  for (int y = Radius; y < h - Radius; ++y)
    for (int x = Radius; x < w - Radius; ++x) {
      Sum sum{};
      for (int j = -Radius; j <= Radius; ++j)
        for (int i = -Radius; i <= Radius; ++i)
          sum += in[(y + j) * w + x + i];
      if constexpr (std::is_integral_v<T>)
        sum += kTaps / 2;
      out[y * w + x] = static_cast<T>(sum / kTaps);
    }
}

struct Clamp {
  static int inside(int i, int n) { return std::clamp(i, 0, n - 1); }
};
struct Wrap {
  static int inside(int i, int n) { return (i + n) % n; }
};

template <class Border> struct Emboss {
  static void apply(const float *in, float *out, int w, int h) {
#pragma systole
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        out[y * w + x] = in[Border::inside(y + 1, h) * w + Border::inside(x + 1, w)] -
                         in[Border::inside(y - 1, h) * w + Border::inside(x - 1, w)];
  }
};

int main() {
  REPORT_FILTER(boxMean<1>, random_floats);
  REPORT_FILTER(boxMean<2>, random_floats);
  REPORT_FILTER(boxMean<1>, random_bytes);
  REPORT_FILTER(Emboss<Clamp>::apply, random_floats);
  REPORT_FILTER(Emboss<Wrap>::apply, random_floats);
}
