// Device functions that involve only the calling thread. The _rn family relies on -ffp-contract=off.
#pragma once

#include <math.h>
#include <stdint.h>

namespace systole::emulator {

[[noreturn]] void reportMisalignedLoad(const void *address, size_t alignment);

} // namespace systole::emulator

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fsqrt_rn(float a) { return sqrtf(a); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }

inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __dsqrt_rn(double a) { return sqrt(a); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

inline unsigned __float_as_uint(float value) {
  unsigned bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}
inline float __uint_as_float(unsigned bits) {
  float value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((uint64_t{high} << 32 | low) >> (shift % 32));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= static_cast<unsigned>(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __vminu2(unsigned a, unsigned b) {
  const unsigned high = a >> 16 < b >> 16 ? a : b, low = (a & 0xffffU) < (b & 0xffffU) ? a : b;
  return (high & 0xffff0000U) | (low & 0xffffU);
}
inline unsigned __vmaxu2(unsigned a, unsigned b) { return a ^ b ^ __vminu2(a, b); }

template <class T> T __ldg(const T *address) {
  if (reinterpret_cast<uintptr_t>(address) % alignof(T) != 0)
    systole::emulator::reportMisalignedLoad(address, alignof(T));
  return *address;
}
// NOLINTEND(bugprone-reserved-identifier)

#define SYSTOLE_MIN_MAX(T)                                                                                             \
  inline T min(T a, T b) { return b < a ? b : a; }                                                                     \
  inline T max(T a, T b) { return a < b ? b : a; }

SYSTOLE_MIN_MAX(int)
SYSTOLE_MIN_MAX(unsigned)
SYSTOLE_MIN_MAX(long)
SYSTOLE_MIN_MAX(unsigned long)
SYSTOLE_MIN_MAX(long long)
SYSTOLE_MIN_MAX(unsigned long long)

#undef SYSTOLE_MIN_MAX

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }
