// The magnitude of a narrow type's least value does not fit that type.
#include "testing.h"

#include <limits>

template <class T> T *oftenLeast(size_t n) {
  T *values = reinterpret_cast<T *>(random_bytes(n * sizeof(T)));
  for (size_t i = 0; i < n; i += 16)
    values[i] = std::numeric_limits<T>::min();
  return values;
}

template <class T> void magnitudes(const T *in, T *out, int w, int h) {
#pragma systole
  for (int i = 0; i < w * h; ++i)
    out[i] = static_cast<T>(abs(in[i]) / 3);
}

int main() {
  REPORT_FILTER(magnitudes, oftenLeast<int8_t>);
  REPORT_FILTER(magnitudes, oftenLeast<int16_t>);
}
