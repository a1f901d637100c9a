// Makes and reports the arrays of the random programs. Valid as C and as C++.
//
// An element is described by a letter for each member, as in Python's struct module: "f", or "Bdi" for a struct.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>
#endif

// NOLINTBEGIN(performance-enum-size): C has no smaller enums.
typedef enum { HOST, DEVICE, MANAGED, MIXED } Memory;
/// Special values are ordinary ones with a few zeros, infinities, NaNs and subnormals.
typedef enum { ORDINARY, SPECIAL, WHOLE } Values;
// NOLINTEND(performance-enum-size)

typedef struct {
  const char *name, *tags;
  size_t count, stride, skew;
  Memory memory;
  char *host, *block; // The block is what regions use. Each is exactly as long as it must be, for the sanitizers.
} Array;

static struct {
  long seed;
  int number, skew, count;
  Memory memory;
  Values values;
  uint64_t random;
  Array arrays[64];
} call_;

static inline uint64_t random_bits(void) {
  call_.random = call_.random * 6364136223846793005U + 1442695040888963407U;
  return call_.random ^ call_.random >> 32;
}

static inline size_t size_of_tag(char tag) {
  return tag == '?' || tag == 'b' || tag == 'B'   ? 1
         : tag == 'h' || tag == 'H' || tag == 'e' ? 2
         : tag == 'i' || tag == 'I' || tag == 'f' ? 4
                                                  : 8;
}

static inline size_t round_up(size_t offset, size_t unit) { return (offset + unit - 1) / unit * unit; }

typedef union {
  uint64_t bits;
  _Float16 half;
  float single;
  double twice;
} Scalar;

/// Within the bounds that the generator counts on.
static inline Scalar random_scalar(char tag) {
  static const double specials[] = {0.0, -0.0, -0.0, -0.0, 1, -1, 1e-41, 1e-310, INFINITY, -INFINITY, NAN, NAN};
  const uint64_t bits = random_bits();
  double real = call_.values == WHOLE ? (double)(bits >> 60) - 8 : (double)(int64_t)bits / 0x1p63;
  if (call_.values == SPECIAL && bits % 64 == 0)
    real = specials[bits / 64 % (sizeof specials / sizeof *specials)];
  Scalar scalar = {bits};
  if (tag == 'e')
    scalar.half = (_Float16)real;
  else if (tag == 'f')
    scalar.single = (float)real;
  else if (tag == 'd')
    scalar.twice = real;
  else if (tag == '?' || call_.values == WHOLE)
    scalar.bits = bits >> (tag == '?' ? 63 : 61);
  else if (tag == 'i' || tag == 'l')
    scalar.bits = (uint64_t)((int64_t)bits >> (tag == 'i' ? 45 : 25));
  return scalar;
}

/// NaNs count as one value, since their bits may differ.
static inline uint64_t bits_of(char tag, const void *member) {
  Scalar scalar = {0};
  memcpy(&scalar, member, size_of_tag(tag));
  const double real = tag == 'e' ? (double)scalar.half : tag == 'f' ? scalar.single : tag == 'd' ? scalar.twice : 0;
  return real != real ? 12345 : scalar.bits;
}

static inline void begin_call(long seed, Memory memory, Values values, int skew) {
  call_.number = call_.seed == seed ? call_.number + 1 : 0;
  call_.seed = seed, call_.memory = memory, call_.values = values, call_.skew = skew;
  call_.random = (uint64_t)seed * 100 + call_.number;
}

/// From the first element of a grid to its last.
static inline size_t elements(size_t rows, size_t pitch, size_t width) {
  return rows == 0 || width == 0 ? 0 : (rows - 1) * pitch + width;
}

static inline void *new_array(const char *name, const char *tags, size_t count) {
  size_t stride = 0, widest = 1;
  for (const char *tag = tags; *tag; ++tag) {
    stride = round_up(stride, size_of_tag(*tag)) + size_of_tag(*tag);
    widest = widest > size_of_tag(*tag) ? widest : size_of_tag(*tag);
  }
  stride = round_up(stride, widest);
  const size_t skew = call_.skew * (call_.count + 1) % 5 * stride, bytes = skew + count * stride;
  const Memory memory = call_.memory == MIXED ? (Memory)((call_.count + call_.number) % MIXED) : call_.memory;
  Array array = {name, tags, count, stride, skew, memory, (char *)calloc(bytes + !bytes, 1), NULL};
  for (size_t i = 0, at = skew; i < count; at = skew + ++i * stride)
    for (const char *tag = tags; *tag; at += size_of_tag(*tag++)) {
      const Scalar scalar = random_scalar(*tag);
      memcpy(array.host + (at = round_up(at, size_of_tag(*tag))), &scalar, size_of_tag(*tag));
    }
  array.block = array.host;
#ifdef SYSTOLE_ENABLED
  if (memory == DEVICE)
    cudaMalloc((void **)&array.block, bytes + !bytes);
  if (memory == MANAGED)
    cudaMallocManaged((void **)&array.block, bytes + !bytes, cudaMemAttachGlobal);
  if (memory != HOST)
    cudaMemcpy(array.block, array.host, bytes, cudaMemcpyDefault);
#endif
  call_.arrays[call_.count++] = array;
  return array.block + skew;
}

static inline Array *array_at(const void *first) {
  Array *array = call_.arrays;
  while (array->block + array->skew != first)
    ++array;
  return array;
}

static inline void leave_unreported(const void *first) { array_at(first)->tags = ""; }

/// Reverses the order of the elements, if the array is in the host's memory.
static inline void reverse_on_host(void *first) {
  const Array *array = array_at(first);
  char held[32];
  for (size_t i = 0; array->memory == HOST && i < array->count / 2; ++i) {
    char *a = (char *)first + i * array->stride, *b = (char *)first + (array->count - 1 - i) * array->stride;
    memcpy(held, a, array->stride), memcpy(a, b, array->stride), memcpy(b, held, array->stride);
  }
}

static inline void report_bits(const char *name, uint64_t bits) {
  printf("seed %ld, call %d: %s %016llx\n", call_.seed, call_.number, name, (unsigned long long)bits);
}

static inline void report_scalar(const char *name, const char *tag, const void *scalar) {
  report_bits(name, bits_of(*tag, scalar));
}

/// Prints a digest of each array, written or not, and frees it.
static inline void report_arrays(void) {
  for (; call_.count > 0; --call_.count) {
    const Array array = call_.arrays[call_.count - 1];
#ifdef SYSTOLE_ENABLED
    if (array.memory != HOST) {
      cudaMemcpy(array.host, array.block, array.skew + array.count * array.stride, cudaMemcpyDefault);
      cudaFree(array.block);
    }
#endif
    uint64_t digest = 0;
    for (size_t at = 0; at < array.skew; ++at)
      digest = digest * 31 + (uint8_t)array.host[at];
    for (size_t i = 0, at = array.skew; i < array.count; at = array.skew + ++i * array.stride)
      for (const char *tag = array.tags; *tag; at += size_of_tag(*tag++)) {
        digest = (digest ^ bits_of(*tag, array.host + (at = round_up(at, size_of_tag(*tag))))) * 0x9e3779b97f4a7c15U;
        digest ^= digest >> 29;
      }
    report_bits(array.name, digest);
    free(array.host);
  }
}
