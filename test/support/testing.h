// Inputs and digests for the differential tests. Valid as C and as C++.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/// 24 random bits, the same sequence in every build.
static inline uint32_t next_random(void) {
  static uint32_t state = 12345;
  state = state * 1664525U + 1013904223U;
  return state >> 8;
}

// Each allocates exactly n elements, so that a sanitizer sees any overrun.
static inline float *random_floats(size_t n) {
  float *p = (float *)malloc(n * sizeof *p);
  for (size_t i = 0; i < n; ++i)
    p[i] = (float)next_random() / 16777216.0F;
  return p;
}
static inline double *random_doubles(size_t n) {
  double *p = (double *)malloc(n * sizeof *p);
  for (size_t i = 0; i < n; ++i)
    p[i] = next_random() / 16777215.0;
  return p;
}
static inline uint8_t *random_bytes(size_t n) {
  uint8_t *p = (uint8_t *)malloc(n);
  for (size_t i = 0; i < n; ++i)
    p[i] = (uint8_t)(next_random() >> 8);
  return p;
}
/// Values from 0 to limit - 1.
static inline int *random_ints(size_t n, int limit) {
  int *p = (int *)malloc(n * sizeof *p);
  for (size_t i = 0; i < n; ++i)
    p[i] = (int)(next_random() >> 4) % limit;
  return p;
}

static inline void print_digest(const char *name, const void *p, size_t bytes) {
  uint64_t hash = 1469598103934665603U;
  for (size_t i = 0; i < bytes; ++i)
    hash = (hash ^ ((const uint8_t *)p)[i]) * 1099511628211U;
  printf("%s (%zu bytes) %016llx\n", name, bytes, (unsigned long long)hash);
}

/// Prints a digest of every byte of the n elements at p, written or not, and frees them.
#define REPORT_AS(name, p, n) (print_digest(name, (p), (size_t)(n) * sizeof *(p)), free(p))
#define REPORT(p, n) REPORT_AS(#p, p, n)

/// Widths and heights around the warp and vector widths.
static const int SIZES[][2] = {{1, 1},  {2, 3},    {3, 2},   {17, 5},   {32, 32},
                               {33, 9}, {127, 40}, {128, 7}, {260, 37}, {531, 70}};
#define FOR_SIZES(w, h)                                                                                                \
  for (int s_ = 0, w, h; s_ < (int)COUNT(SIZES) && ((w) = SIZES[s_][0], (h) = SIZES[s_][1], 1); ++s_)

/// Reports function(in, out, w, h, ...) at every size that is at least `least` both ways, on images from `random`.
#define REPORT_FILTER_FROM(least, function, random, ...)                                                               \
  FOR_SIZES(w_, h_) {                                                                                                  \
    if (w_ < (least) || h_ < (least))                                                                                  \
      continue;                                                                                                        \
    __typeof__(random(0)) in_ = random(w_ * h_), out_ = random(w_ * h_);                                               \
    function(in_, out_, w_, h_ __VA_OPT__(, ) __VA_ARGS__);                                                            \
    printf("%d x %d: ", w_, h_), REPORT_AS(#function, out_, w_ * h_), free(in_);                                       \
  }
#define REPORT_FILTER(...) REPORT_FILTER_FROM(1, __VA_ARGS__)
