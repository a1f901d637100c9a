// Every integer width over its whole range: promotion, sign extension, truncation, shifts and division.
// mapping: systolic
#include "testing.h"

template <class T> T *randomIntegers(size_t n) { return reinterpret_cast<T *>(random_bytes(n * sizeof(T))); }

template <class T> void mix(const T *in, T *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const T north = in[(y - 1) * w + x], west = in[y * w + x - 1], southEast = in[(y + 1) * w + x + 1];
      T value = north / 3 - (west >> 2);
      value ^= southEast % 11;
      out[y * w + x] = north < southEast ? value : T(~value & west);
    }
}

void convert(const int16_t *in, int16_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x) {
      const int16_t a = in[(y - 1) * w + x], b = in[y * w + x - 1];
      const int64_t wide = int64_t{a} * b * 100003;
      uint8_t low = static_cast<uint8_t>(a);
      low += b;
      const bool odd = b & 1;
      out[y * w + x] = static_cast<int16_t>(static_cast<int64_t>(static_cast<float>(wide) * 0.37) +
                                            static_cast<int8_t>(b) * low + static_cast<int>(a / 2.5f) + odd);
    }
}

int main() {
  REPORT_FILTER(mix, randomIntegers<int8_t>);
  REPORT_FILTER(mix, randomIntegers<uint8_t>);
  REPORT_FILTER(mix, randomIntegers<int16_t>);
  REPORT_FILTER(mix, randomIntegers<uint16_t>);
  REPORT_FILTER(mix, randomIntegers<int32_t>);
  REPORT_FILTER(mix, randomIntegers<uint32_t>);
  REPORT_FILTER(mix, randomIntegers<int64_t>);
  REPORT_FILTER(mix, randomIntegers<uint64_t>);
  REPORT_FILTER(convert, randomIntegers<int16_t>);
}
