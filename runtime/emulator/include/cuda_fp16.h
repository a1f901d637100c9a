// Stands in for CUDA's half-precision header. Arithmetic goes through float, which is wide enough that rounding
// twice gives the correctly rounded half.
#pragma once

#include "cuda_runtime.h"

#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __half {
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

inline __half operator+(__half a) { return a; }
inline __half operator-(__half a) { return -float(a); }

inline __half operator+(__half a, __half b) { return float(a) + float(b); }
inline __half operator-(__half a, __half b) { return float(a) - float(b); }
inline __half operator*(__half a, __half b) { return float(a) * float(b); }
inline __half operator/(__half a, __half b) { return float(a) / float(b); }

inline __half &operator+=(__half &a, __half b) { return a = a + b; }
inline __half &operator-=(__half &a, __half b) { return a = a - b; }
inline __half &operator*=(__half &a, __half b) { return a = a * b; }
inline __half &operator/=(__half &a, __half b) { return a = a / b; }

inline bool operator==(__half a, __half b) { return float(a) == float(b); }
inline bool operator!=(__half a, __half b) { return float(a) != float(b); }
inline bool operator<(__half a, __half b) { return float(a) < float(b); }
inline bool operator<=(__half a, __half b) { return float(a) <= float(b); }
inline bool operator>(__half a, __half b) { return float(a) > float(b); }
inline bool operator>=(__half a, __half b) { return float(a) >= float(b); }
