// A choice between a value and zero keeps the source's sign of zero, which a GPU's minimum or maximum would not.
#include "testing.h"

#include <algorithm>

template <class T> void clip(const T *in, T *out, int n) {
#pragma systole
  for (int i = 0; i < n - 2; ++i) {
    const T x = in[i];
    T least = 0, most = -T(0), found = 0;
    for (int k = 0; k < 3; ++k) {
      least = std::min(least, in[i + k]), most = std::max(most, in[i + k]);
      if (k < 1 && in[i + k] < found)
        found = in[i + k];
    }
    const T results[] = {x < 0 ? x : 0,
                         x > 0 ? x : 0,
                         x > 0 ? x : -T(0),
                         x < 0.0 ? x : T(0),
                         -x < 0 ? -x : 0,
                         !(x < 0) ? 0 : x,
                         x <= 0 ? x : 0,
                         x >= 0 ? x : 0,
                         least,
                         most,
                         found};
    for (int k = 0; k < 11; ++k)
      out[k * n + i] = results[k];
  }
}

template <class T> void report() {
  constexpr int n = 300;
  const T values[] = {0, -T(0), 1, -1, __builtin_nanf("")};
  T in[n], out[11 * n] = {};
  for (T &value : in)
    value = values[next_random() % COUNT(values)];
  clip(in, out, n);
  print_digest("out", out, sizeof out);
}

int main() { report<float>(), report<double>(); }
