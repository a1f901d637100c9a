// Division and square root of a lane's whole row, correctly rounded. The results may replace the operands.
//
// nvcc's own versions are an approximation and its FMA corrections, and then a branch for the operands on which those
// fail. A deep march has too few warps to hide a branch for each cell. Here the same instructions run for all cells,
// and one branch follows, to nvcc's versions. Zeros stay on the fast path, since fields are full of them.
// test/gpu/division.cu compares the bits.
#pragma once

#include <systole/device/common/arithmetic.cuh>

namespace systole {

__device__ __forceinline__ float roundedQuotient(float a, float b) { return __fdiv_rn(a, b); }
__device__ __forceinline__ double roundedQuotient(double a, double b) { return __ddiv_rn(a, b); }
__device__ __forceinline__ float roundedRoot(float a) { return __fsqrt_rn(a); }
__device__ __forceinline__ double roundedRoot(double a) { return __dsqrt_rn(a); }

// Each of these says whether its result is the correctly rounded one.
#ifdef __CUDA_ARCH__

/// A divisor that is zero, subnormal or not finite ends in a NaN, as does an overflow. One whose reciprocal underflows
/// ends in a zero. The remainder is exact if `a` is at least 2^-100. In PTX, so that -ftz cannot flush the remainder.
__device__ __forceinline__ bool tryQuotient(float &quotient, float a, float b) {
  float estimate, corrected;
  asm("{.reg .f32 minus_b, reciprocal, estimate, error;\n"
      "neg.f32 minus_b, %3;\n"
      "rcp.approx.ftz.f32 reciprocal, %3;\n"
      "fma.rn.f32 error, minus_b, reciprocal, 0f3F800000;\n"
      "fma.rn.f32 reciprocal, reciprocal, error, reciprocal;\n"
      "mul.rn.f32 estimate, %2, reciprocal;\n"
      "fma.rn.f32 error, minus_b, estimate, %2;\n"
      "fma.rn.f32 %1, reciprocal, error, estimate;\n"
      "mov.f32 %0, estimate;}"
      : "=f"(estimate), "=f"(corrected)
      : "f"(a), "f"(b));
  quotient = copysignf(corrected, estimate); // The correction loses the sign of a zero.
  constexpr unsigned kMinNumerator = (127 - 100) << 23;
  const bool isZeroOrLarge = 2 * __float_as_uint(a) - 1 >= 2 * kMinNumerator - 1;
  return isZeroOrLarge & (fabsf(corrected) >= fminf(fabsf(a), 0x1p-125F));
}

/// For magnitudes from 2^-126 up to 2^126, where one correction is enough.
__device__ __forceinline__ bool tryReciprocal(float &reciprocal, float b) {
  asm("{.reg .f32 estimate, error;\n"
      "rcp.approx.ftz.f32 estimate, %1;\n"
      "fma.rn.f32 error, %1, estimate, 0fBF800000;\n"
      "neg.f32 error, error;\n"
      "fma.rn.f32 %0, estimate, error, estimate;}"
      : "=f"(reciprocal)
      : "f"(b));
  return fabsf(reciprocal) > 0x1p-126F; // Any other ends in a NaN or in less.
}

/// For zeros, and finite numbers from 2^-101 on.
__device__ __forceinline__ bool tryRoot(float &root, float a) {
  asm("{.reg .f32 reciprocal, estimate, error;\n"
      "rsqrt.approx.ftz.f32 reciprocal, %2;\n"
      "mul.rn.f32 estimate, %1, reciprocal;\n"
      "mul.rn.f32 reciprocal, reciprocal, 0f3F000000;\n"
      "neg.f32 error, estimate;\n"
      "fma.rn.f32 error, error, estimate, %1;\n"
      "fma.rn.f32 %0, error, reciprocal, estimate;}"
      : "=f"(root)
      : "f"(a), "f"(fmaxf(a, 0x1p-101F)));
  constexpr unsigned kMin = (127 - 101) << 23, kInfinity = 255 << 23;
  return (__float_as_uint(a) - kMin < kInfinity - kMin) | (a == 0);
}

/// The hardware approximates only the upper word of a double. The lower words here, and the limits, are nvcc's.
__device__ __forceinline__ bool tryQuotient(double &quotient, double a, double b) {
  double reciprocal;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(b));
  reciprocal = __hiloint2double(__double2hiint(reciprocal), 1);
  const double error = __fma_rn(-b, reciprocal, 1);
  reciprocal = __fma_rn(reciprocal, __fma_rn(error, error, error), reciprocal);
  reciprocal = __fma_rn(reciprocal, __fma_rn(-b, reciprocal, 1), reciprocal);
  const double estimate = __dmul_rn(a, reciprocal);
  const double corrected = __fma_rn(reciprocal, __fma_rn(-b, estimate, a), estimate);
  quotient = copysign(corrected, estimate);

  const auto upper = [](double value) { return static_cast<unsigned>(__double2hiint(value)) & INT32_MAX; };
  constexpr unsigned kMinNumerator = 54 << 20, kMinQuotient = 2 << 20, kEnd = 2040 << 20;
  const bool isOrdinary =
      (upper(a) >= kMinNumerator) & (upper(b) < kEnd) & (upper(corrected) - kMinQuotient < kEnd - kMinQuotient);
  return isOrdinary | (((upper(a) | static_cast<unsigned>(__double2loint(a))) | upper(corrected)) == 0);
}

__device__ __forceinline__ bool tryRoot(double &root, double a) {
  constexpr unsigned kMin = 53 << 20, kInfinity = 2047 << 20;
  const unsigned aboveMin = static_cast<unsigned>(__double2hiint(a)) - kMin;
  double reciprocal;
  const double positive = __hiloint2double(max(__double2hiint(a), static_cast<int>(kMin)), 0);
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(positive));
  reciprocal = __hiloint2double(__double2hiint(reciprocal), static_cast<int>(aboveMin));
  const double error = __fma_rn(a, -__dmul_rn(reciprocal, reciprocal), 1);
  reciprocal = __fma_rn(__fma_rn(error, 0.375, 0.5), __dmul_rn(reciprocal, error), reciprocal);
  const double estimate = __dmul_rn(a, reciprocal);
  const double half = __hiloint2double(__double2hiint(reciprocal) - (1 << 20), __double2loint(reciprocal));
  root = __fma_rn(__fma_rn(estimate, -estimate, a), half, estimate);
  return (aboveMin < kInfinity - kMin) | (static_cast<uint64_t>(__double_as_longlong(a)) << 1 == 0);
}

#else // The emulator has no approximations. It fails where the result is not finite, so that the slow paths run too.

template <class T> __device__ __forceinline__ bool keepIfFinite(T &result, T exact) {
  const bool isFinite = __builtin_isfinite(exact);
  result = isFinite ? exact : 1;
  return isFinite;
}
template <class T> __device__ __forceinline__ bool tryQuotient(T &quotient, T a, T b) {
  return keepIfFinite(quotient, roundedQuotient(a, b));
}
__device__ __forceinline__ bool tryReciprocal(float &reciprocal, float b) { return tryQuotient(reciprocal, 1.0F, b); }
template <class T> __device__ __forceinline__ bool tryRoot(T &root, T a) { return keepIfFinite(root, roundedRoot(a)); }

#endif

// For a loop over taps, which must run again unless all its results are rounded.
template <class T> __device__ __forceinline__ T quickQuotient(bool &areRounded, T a, T b) {
  T quotient;
  areRounded &= tryQuotient(quotient, a, b);
  return quotient;
}
__device__ __forceinline__ float quickReciprocal(bool &areRounded, float b) {
  float reciprocal;
  areRounded &= tryReciprocal(reciprocal, b);
  return reciprocal;
}
template <class T> __device__ __forceinline__ T quickRoot(bool &areRounded, T a) {
  T root;
  areRounded &= tryRoot(root, a);
  return root;
}

template <class T, int N>
__device__ __forceinline__ void divideRow(T (&quotients)[N], const T (&a)[N], const T (&b)[N]) {
  T results[N];
  bool areRounded = true;
#pragma unroll
  for (int c = 0; c < N; ++c)
    areRounded &= tryQuotient(results[c], a[c], b[c]);
  if (__builtin_expect(!areRounded, 0)) {
#pragma unroll
    for (int c = 0; c < N; ++c)
      results[c] = roundedQuotient(a[c], b[c]);
  }
#pragma unroll
  for (int c = 0; c < N; ++c)
    quotients[c] = results[c];
}

template <class T, int N> __device__ __forceinline__ void squareRootRow(T (&roots)[N], const T (&a)[N]) {
  T results[N];
  bool areRounded = true;
#pragma unroll
  for (int c = 0; c < N; ++c)
    areRounded &= tryRoot(results[c], a[c]);
  if (__builtin_expect(!areRounded, 0)) {
#pragma unroll
    for (int c = 0; c < N; ++c)
      results[c] = roundedRoot(a[c]);
  }
#pragma unroll
  for (int c = 0; c < N; ++c)
    roots[c] = results[c];
}

} // namespace systole
