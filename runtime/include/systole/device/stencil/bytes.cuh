// Four bytes in one register, the first in its low end.
#pragma once

#include <systole/device/common/arithmetic.cuh>

#include <type_traits>

namespace systole::bytes {

/// The low byte of each.
__device__ __forceinline__ uint32_t pack(int a, int b, int c, int d) {
  const auto two = [](int low, int high) {
    return __byte_perm(static_cast<uint32_t>(low), static_cast<uint32_t>(high), 0x0040);
  };
  return __byte_perm(two(a, b), two(c, d), 0x5410);
}

/// Adds the four products to `sum`, which wraps around. A and B are int8_t or uint8_t; CUDA's __dp4a cannot mix them.
template <class A, class B> __device__ __forceinline__ int dot(uint32_t a, uint32_t b, int sum) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_signed_v<A> && std::is_signed_v<B>)
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  else if constexpr (std::is_signed_v<A>)
    asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  else if constexpr (std::is_signed_v<B>)
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  else
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  for (int shift = 0; shift < 32; shift += 8)
    sum += static_cast<A>(a >> shift) * static_cast<B>(b >> shift);
#endif
  return sum;
}

} // namespace systole::bytes
