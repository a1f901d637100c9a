// fp(reassociate) may regroup sums and use reciprocals. It stays near the strict result, and repeats its own bits.
// mapping: systolic
#include "closeness.h"
#include "testing.h"

template <class T> T columnMajorMean(const std::vector<T> &in, int x, int y, int w, T divisor) {
  T sum = 0;
  for (int i = 2; i >= -2; --i)
    for (int j = -2; j <= 2; ++j)
      sum += in[(y + j) * w + x + i];
  return (sum - in[(y - 1) * w + x] - (in[y * w + x + 1] - in[(y + 2) * w + x])) / divisor;
}

template <class T> void strict(const std::vector<T> &in, std::vector<T> &out, int w, int h, T divisor) {
#pragma systole
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x)
      out[y * w + x] = columnMajorMean(in, x, y, w, divisor);
}

template <class T> void regrouped(const std::vector<T> &in, std::vector<T> &out, int w, int h, T divisor) {
#pragma systole fp(reassociate)
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x)
      out[y * w + x] = columnMajorMean(in, x, y, w, divisor);
}

template <class T> void report(int w, int h) {
  std::vector<T> in(w * h), exact(w * h), first(w * h), second(w * h);
  for (T &value : in)
    value = next_random() / T(16777215);
  strict<T>(in, exact, w, h, 24);
  regrouped<T>(in, first, w, h, 24);
  regrouped<T>(in, second, w, h, 24);
  print_digest("strict", exact.data(), exact.size() * sizeof(T));
  printf("%d x %d: near %d, repeats %d\n", w, h, near<T>(first, exact, 1), first == second);
}

int main() { FOR_SIZES(w, h) report<float>(w, h), report<double>(w, h); }
