// Loops that were vectorised by hand, and temporaries whose destructors do work.
#include "testing.h"

#include <emmintrin.h>
#include <initializer_list>

namespace {

constexpr int N = 200;

void smooth(const float *in, float *out, int n) {
#pragma systole
  for (int i = 1; i < n - 5; i += 4) {
    const __m128 left = _mm_loadu_ps(in + i - 1), right = _mm_loadu_ps(in + i + 1);
    __m128 sum = _mm_add_ps(_mm_mul_ps(_mm_set1_ps(0.25f), left), _mm_max_ps(left, right));
    sum -= _mm_and_ps(_mm_cmplt_ps(left, right), _mm_shuffle_ps(left, right, _MM_SHUFFLE(0, 3, 1, 2)));
    sum = _mm_sqrt_ps(_mm_andnot_ps(_mm_set1_ps(-0.0f), _mm_unpacklo_ps(sum, -sum * 3)));
    _mm_storeu_ps(out + i, _mm_cvtepi32_ps(_mm_shuffle_epi32(_mm_cvtps_epi32(sum * 1000), 27)));
  }
}

using Shorts = short __attribute__((vector_size(8)));

void wrap(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    const Shorts a = {static_cast<short>(in[i] * 100), 7, -3, static_cast<short>(i)};
    const Shorts b = (~(a * a >> 1) & (a > 5)) + a / 3;
    const __m128d pair = {in[i], 2};
    out[i] = b[0] + b[1] + b[2] - b[3] + _mm_cvtsd_f64(_mm_shuffle_pd(pair, pair * pair, 1) - _mm_min_pd(pair, -pair));
  }
}

struct Sum {
  float &target;
  float value = 0;
  Sum &add(float x) {
    value += x;
    return *this;
  }
  ~Sum() { target += value; }
};

Sum sumInto(float &target) { return Sum{target}; }

void gather(const float *in, float *out, int n) {
#pragma systole
  for (int i = 1; i < n; ++i) {
    float total = 1;
    const float before = sumInto(total).add(in[i]).add(in[i - 1]).value + total;
    if (before > 1)
      Sum{total}.add(3);
    out[i] = before * total;
  }
}

} // namespace

int main() {
  float *in = random_floats(N), *out = random_floats(N);
  for (const auto run : {smooth, wrap, gather}) {
    run(in, out, N);
    print_digest("out", out, N * sizeof *out);
  }
  free(in), free(out);
}
