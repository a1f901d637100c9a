// The conversions by which vision libraries round on x86, with ties, NaNs and values out of range.
#include "testing.h"

#include <cmath>
#include <emmintrin.h>

// NOLINTBEGIN(portability-simd-intrinsics)
static int nearest(double v) {
  const __m128d lanes = _mm_set_sd(v);
  return _mm_cvtsd_si32(lanes);
}

static void convert(const double *in, int64_t *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    out[4 * i] = nearest(in[i]);
    out[4 * i + 1] = _mm_cvtss_si32(_mm_set_ss(float(in[i])));
    out[4 * i + 2] = _mm_cvttsd_si32(_mm_load_sd(in + i));
    out[4 * i + 3] = _mm_cvtsd_si64(_mm_set_sd(in[i]));
  }
}
// NOLINTEND(portability-simd-intrinsics)

int main() {
  const double values[] = {0.5, 1.5, -2.5, -0.7, 1e9, 2147483647.4, 2147483647.5, -2147483648.6, 1e19, -1e300, NAN};
  int64_t results[4 * COUNT(values)];
  convert(values, results, COUNT(values));
  for (const int64_t result : results)
    printf("%lld\n", static_cast<long long>(result));
}
