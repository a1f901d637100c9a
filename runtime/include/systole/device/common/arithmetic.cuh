// Scalar helpers. Lanes past the edge compute on garbage, so nothing here may trap.
#pragma once

#include <systole/call.h>

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SYSTOLE_INLINE __host__ __device__ __forceinline__

namespace systole {

template <class A, class B> SYSTOLE_INLINE constexpr auto min(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return y < x ? y : x;
}

template <class A, class B> SYSTOLE_INLINE constexpr auto max(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return x < y ? y : x;
}

/// It promotes, as C does: that of an int8_t may be 128.
template <class T> SYSTOLE_INLINE auto abs(T a) -> decltype(-a) { return a > 0 ? a : -a; }

template <class T> SYSTOLE_INLINE T divide(T a, T b) {
  if (b == 0 || (T(-1) < T(1) && b == T(-1)))
    return b == 0 ? 0 : T(0 - static_cast<uint64_t>(a));
  return a / b;
}

template <class T> SYSTOLE_INLINE T modulo(T a, T b) { return b == 0 || (T(-1) < T(1) && b == T(-1)) ? 0 : a % b; }

/// Hides a value's origin from nvcc, at no cost. It turns `x < 0 ? x : 0` into a minimum, which differs at -0, and its
/// time doubles with each link in a chain of products and remainders.
template <class T> SYSTOLE_INLINE T verbatim(T value) {
#ifdef __CUDA_ARCH__
  constexpr bool kFloating = T(0.5) != T(0);
  if constexpr (kFloating && sizeof(T) == 8)
    asm("" : "+d"(value));
  else if constexpr (kFloating)
    asm("" : "+f"(value));
  else if constexpr (sizeof(T) == 8)
    asm("" : "+l"(value));
  else
    asm("" : "+r"(value));
#endif
  return value;
}

/// Clamps to the range of `T`, which is uint8_t or uint16_t, and rounds down. A NaN gives zero.
template <class T> __device__ __forceinline__ int saturate(float value) {
  int result = 0;
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 1)
    asm("cvt.rzi.sat.u8.f32 %0, %1;" : "=r"(result) : "f"(value));
  else
    asm("cvt.rzi.sat.u16.f32 %0, %1;" : "=r"(result) : "f"(value));
#else
  if (value > 0)
    result = static_cast<int>(min(value, static_cast<float>(static_cast<T>(-1))));
#endif
  return result;
}

SYSTOLE_INLINE Index divideUp(Index a, Index b) { return (a + b - 1) / b; }

template <class To, class From> SYSTOLE_INLINE To bitCast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To bits;
  memcpy(static_cast<void *>(&bits), &value, sizeof bits);
  return bits;
}

/// The value `bytes` into an array whose elements are of several types.
template <class T> __device__ __forceinline__ T &at(const void *array, Index bytes) {
  return *reinterpret_cast<T *>(static_cast<char *>(const_cast<void *>(array)) + bytes);
}

// For launchers, on the host's pointers. A member of nothing is nothing.
inline void *offset(const void *pointer, Index bytes) {
  return pointer ? const_cast<char *>(static_cast<const char *>(pointer)) + bytes : nullptr;
}
inline Index distance(const void *to, const void *from) {
  return static_cast<Index>(reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from));
}
/// A product that no compiler fuses with a sum.
template <class T> T product(T a, T b) {
  const volatile T rounded = a * b;
  return rounded;
}

} // namespace systole
