// A 1D filter over spans, whose length is known only at run time.
#include <span>

#include "testing.h"

void fir(std::span<const float> signal, std::span<const float> taps, std::span<float> out) {
#pragma systole
  for (size_t i = 0; i + taps.size() <= signal.size(); ++i) {
    float sum = 0;
    for (size_t k = 0; k < taps.size(); ++k)
      sum += taps[k] * signal[i + k];
    out[i] = sum;
  }
}

int main() {
  for (size_t n : {5, 100, 3001})
    for (size_t length : {1, 4, 9, 12, 31, 33, 130}) {
      float *signal = random_floats(n), *taps = random_floats(length), *out = random_floats(n);
      fir({signal, n}, {taps, length}, {out, n});
      free(signal), free(taps), REPORT(out, n);
    }
}
