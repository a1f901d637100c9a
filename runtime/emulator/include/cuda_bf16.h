// Stands in for CUDA's bfloat16 header.
#pragma once

#include "cuda_runtime.h"
#include "emulator/half_arithmetic.h"

#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __nv_bfloat16 : systole::emulator::HalfArithmetic<__nv_bfloat16> {
  unsigned short __x;

  __nv_bfloat16() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  __nv_bfloat16(T value) : __x(round(static_cast<double>(value))) {}
  operator float() const { return __builtin_bit_cast(float, static_cast<unsigned>(__x) << 16); }

private:
  /// By way of a float that is rounded to odd, so that the second rounding is the only one that counts.
  static unsigned short round(double value) {
    const auto single = static_cast<float>(value);
    auto bits = __builtin_bit_cast(unsigned, single);
    if (value != value)
      return 0x7fff;
    if (single != value)
      bits = (bits - (__builtin_fabs(single) > __builtin_fabs(value) ? 1 : 0)) | 1;
    return static_cast<unsigned short>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
};

using nv_bfloat16 = __nv_bfloat16;

inline float __bfloat162float(nv_bfloat16 value) { return value; }
inline nv_bfloat16 __float2bfloat16(float value) { return value; }
inline nv_bfloat16 __float2bfloat16_rn(float value) { return value; }
inline nv_bfloat16 __double2bfloat16(double value) { return value; }
inline nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return __builtin_bit_cast(nv_bfloat16, bits); }
inline unsigned short __bfloat16_as_ushort(nv_bfloat16 value) { return value.__x; }
// NOLINTEND(bugprone-reserved-identifier)
