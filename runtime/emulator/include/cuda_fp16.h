// Stands in for CUDA's half-precision header.
#pragma once

#include "cuda_runtime.h"
#include "emulator/half_arithmetic.h"

#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __half : systole::emulator::HalfArithmetic<__half> {
  unsigned short __x;

  __half() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  __half(T value) : __x(__builtin_bit_cast(unsigned short, static_cast<_Float16>(value))) {}
  operator float() const { return static_cast<float>(__builtin_bit_cast(_Float16, __x)); }
};

using half = __half;

inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }
inline __half __float2half_rn(float value) { return value; }
inline __half __double2half(double value) { return value; }
inline unsigned short __half_as_ushort(__half value) { return value.__x; }
inline __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }
// NOLINTEND(bugprone-reserved-identifier)
