// What the regions of the random programs call. Valid as C and as C++.
#pragma once

#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>
#else
#include <math.h>
#endif

#define minimum(a, b) ((a) < (b) ? (a) : (b))
#define maximum(a, b) ((a) > (b) ? (a) : (b))

/// Overflows from the counter's sixth value on, in signed arithmetic where -fwrapv defines that.
#ifdef SIGNED_ARITHMETIC_WRAPS
#define HASH(i) ((int)(i) * 374761393)
#else
#define HASH(i) ((int)((unsigned)(i) * 374761393U))
#endif

#ifdef _OPENMP
#ifdef __cplusplus
extern "C"
#endif
    int omp_get_num_threads(void);
#endif

/// A NaN gives `least`, so the result can always be converted to an integer.
static inline double within(double value, double least, double most) {
  return value > least ? minimum(value, most) : least;
}

#define DEFINE_BORDERS(Index)                                                                                          \
  static inline Index clamped_##Index(Index i, Index n) { return i < 0 ? 0 : i >= n ? n - 1 : i; }                     \
  static inline Index mirrored_##Index(Index i, Index n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }           \
  static inline Index periodic_##Index(Index i, Index n) { return i < 0 ? i + n : i >= n ? i - n : i; }                \
  static inline Index reflected_##Index(Index i, Index n) {                                                            \
    if (i < 0)                                                                                                         \
      return -1 - i;                                                                                                   \
    return i < n ? i : 2 * n - 1 - i;                                                                                  \
  }
DEFINE_BORDERS(int)
DEFINE_BORDERS(long)

#ifdef __cplusplus
template <class T> struct Image {
  T *pixels;
  long stride;
  T *row(long y) const { return pixels + y * stride; }
  T &operator()(long y, long x) const { return row(y)[x]; }
};
template <class Action> struct Finally {
  Action action;
  Finally(Action action) : action(action) {}
  ~Finally() { action(); }
};
#define IMAGE(T) Image<T>
#define PIXEL(image, y, x) (image)(y, x)
#define DECLARE_IMAGE(T)
#else
#define IMAGE(T) struct Image_##T
#define PIXEL(image, y, x) (image).pixels[(y) * (image).stride + (x)]
#define DECLARE_IMAGE(T)                                                                                               \
  IMAGE(T) {                                                                                                           \
    T *pixels;                                                                                                         \
    int stride;                                                                                                        \
  };
#endif

#define DEFINE_IMAGE(T)                                                                                                \
  DECLARE_IMAGE(T)                                                                                                     \
  static inline IMAGE(T) image_of_##T(T *pixels, int stride) {                                                         \
    const IMAGE(T) image = {pixels, stride};                                                                           \
    return image;                                                                                                      \
  }
DEFINE_IMAGE(int8_t)
DEFINE_IMAGE(uint8_t)
DEFINE_IMAGE(int16_t)
DEFINE_IMAGE(uint16_t)
DEFINE_IMAGE(int)
DEFINE_IMAGE(unsigned)
DEFINE_IMAGE(long)
DEFINE_IMAGE(uint64_t)
DEFINE_IMAGE(_Float16)
DEFINE_IMAGE(float)
DEFINE_IMAGE(double)
