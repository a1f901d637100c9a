// Clamps that become saturating conversions and divisions that become shifts, beside some that must not.
// mapping: systolic
#include "testing.h"

#include <algorithm>
#include <cmath>

static float *wideFloats(size_t n) {
  const float corners[] = {-0.F, 0.F, 0.999F, 254.999F, 255.F, 255.5F, 256.F, 65535.F, 65536.F, 3e9F, -3e9F, INFINITY};
  float *values = random_floats(n);
  for (size_t i = 0; i < n; ++i)
    values[i] = i % 3 == 0 ? corners[next_random() % COUNT(corners)] : values[i] * (i % 2 ? 400 : 80000) - 70;
  return values;
}

void clamps(const float *in, const float *nans, uint8_t (*bytes)[8], uint16_t (*words)[2], int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    const float v = in[i];
    bytes[i][0] = static_cast<uint8_t>(std::clamp(v, 0.F, 255.F));
    bytes[i][1] = static_cast<int>(std::min(255.0, std::max(0.0, v + 0.5)));
    bytes[i][2] = static_cast<uint8_t>(v > 255 ? 255 : v < 0 ? 0 : v);
    bytes[i][3] = static_cast<uint8_t>(fminf(fmaxf(nans[i], 0), 255));
    bytes[i][4] = static_cast<uint8_t>(fmaxf(fminf(nans[i], 255), 0)); // A NaN gives 255.
    bytes[i][5] = static_cast<uint8_t>(std::clamp(v, 1.F, 255.F));
    bytes[i][6] = static_cast<uint8_t>(v >= 255 ? 0 : v < 0 ? 0 : v);
    bytes[i][7] = static_cast<uint8_t>(std::min(255.0, std::max(0.0, nans[i] + 0.5)));
    words[i][0] = static_cast<uint16_t>(std::clamp(v, 0.F, 65535.F));
    words[i][1] = static_cast<uint16_t>(std::clamp<double>(v, 0, 65535));
  }
}

void divisions(const int *in, const uint8_t *small, int *out, int n) {
#pragma systole
  for (int i = 1; i < n - 1; ++i)
    out[i] = (small[i - 1] + small[i + 1]) / 4 + 1000 * ((small[i - 1] - small[i]) / 8) + (in[i] - 500) / 2 * 100000;
}

// What `mid` holds around the cells that are written is negative.
void keptBorder(const int *in, int *mid, int *out, int n) {
#pragma systole cells(2) // fused
  {
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x)
          mid[(z * n + y) * n + x] = in[(z * n + y) * n + x + 1] & 255;
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x)
          out[(z * n + y) * n + x] = (mid[(z * n + y) * n + x - 1] + mid[((z + 1) * n + y) * n + x]) / 4;
  }
}

void negativeCounters(const uint8_t *in, int *mid, int *out, long n) {
#pragma systole cells(2) // fused
  {
    for (long i = -n; i < n; ++i)
      mid[i] = in[i] % 8;
    for (long i = 1 - n; i < n; ++i)
      out[i] = (mid[i - 1] + static_cast<int>(std::min(i, 100L))) / 4;
  }
}

int main() {
  const int n = 3001;
  float *in = wideFloats(n), *nans = wideFloats(n);
  for (int i = 0; i < n; i += 7)
    nans[i] = NAN;
  static uint8_t bytes[n][8];
  static uint16_t words[n][2];
  clamps(in, nans, bytes, words, n);
  print_digest("bytes", bytes, sizeof bytes);
  print_digest("words", words, sizeof words);
  free(in), free(nans);

  int *numbers = random_ints(n, 1000), *out = random_ints(n, 10);
  uint8_t *small = random_bytes(n);
  divisions(numbers, small, out, n);
  REPORT(out, n);
  out = random_ints(n, 10);
  negativeCounters(small + n / 2, numbers + n / 2, out + n / 2, n / 2);
  free(numbers), free(small), REPORT(out, n);

  const int side = 20, cells = side * side * side;
  int *volume = random_ints(cells, 1000), *mid = random_ints(cells, 1000), *quarter = random_ints(cells, 10);
  std::transform(mid, mid + cells, mid, [](int value) { return -value; });
  keptBorder(volume, mid, quarter, side);
  free(volume), free(mid), REPORT(quarter, cells);
}
