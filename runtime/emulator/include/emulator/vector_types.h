// CUDA's short vectors, with CUDA's alignments.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SYSTOLE_VECTOR2(Name, T)                                                                                       \
  typedef struct __attribute__((aligned(2 * sizeof(T)))) Name {                                                        \
    T x, y;                                                                                                            \
  } Name;                                                                                                              \
  static inline Name make_##Name(T x, T y) {                                                                           \
    Name vector = {x, y};                                                                                              \
    return vector;                                                                                                     \
  }

#define SYSTOLE_VECTOR4(Name, T)                                                                                       \
  typedef struct __attribute__((aligned(4 * sizeof(T)))) Name {                                                        \
    T x, y, z, w;                                                                                                      \
  } Name;                                                                                                              \
  static inline Name make_##Name(T x, T y, T z, T w) {                                                                 \
    Name vector = {x, y, z, w};                                                                                        \
    return vector;                                                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

SYSTOLE_VECTOR2(int2, int)
SYSTOLE_VECTOR2(uint2, unsigned)
SYSTOLE_VECTOR2(float2, float)
SYSTOLE_VECTOR2(double2, double)
SYSTOLE_VECTOR4(uchar4, unsigned char)
SYSTOLE_VECTOR4(int4, int)
SYSTOLE_VECTOR4(uint4, unsigned)
SYSTOLE_VECTOR4(float4, float)

#undef SYSTOLE_VECTOR2
#undef SYSTOLE_VECTOR4

typedef struct uint3 {
  unsigned x, y, z;
} uint3;

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
      : x(width), y(height), z(depth) {}
#endif
} dim3;
