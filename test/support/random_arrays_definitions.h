// The functions of random_arrays.h.
// NOLINTBEGIN(misc-definitions-in-headers): a program includes this once.
#pragma once

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>
#endif

typedef struct {
  const char *name, *tags;
  size_t count, stride, skew;
  Memory memory;
  char *host, *block; // The block is what regions use. Each is exactly as long as it must be, for the sanitizers.
  char *pages;        // which hold the block, if some of them are protected
  size_t mapped;
} Array;

static struct {
  long seed;
  int number, skew, count;
  Memory memory;
  Values values;
  uint64_t random;
  Array arrays[64];
} call_ = {.seed = -1};

static struct {
  pthread_t thread;
  int is_running, count;
  uint64_t lost;
  volatile uint8_t *bytes[64];
  uint8_t firsts[64];
} neighbour_;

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

static inline size_t stride_of(const char *tags) {
  size_t stride = 0, widest = 1;
  for (const char *tag = tags; *tag; ++tag) {
    stride = round_up(stride, size_of_tag(*tag)) + size_of_tag(*tag);
    widest = widest > size_of_tag(*tag) ? widest : size_of_tag(*tag);
  }
  return round_up(stride, widest);
}

static inline Array *array_at(const void *first) {
  Array *array = call_.arrays;
  while (array->block + array->skew != first)
    ++array;
  return array;
}

void begin_call(long seed, Memory memory, Values values, int skew) {
  call_.number = call_.seed == seed ? call_.number + 1 : 0;
  call_.seed = seed, call_.memory = memory, call_.values = values, call_.skew = skew;
  call_.random = (uint64_t)seed * 100 + call_.number;
  // On both streams, so that the output and the trace can be cut into calls.
  printf("seed %ld, call %d\n", seed, call_.number);
  fflush(stdout);
  fprintf(stderr, "seed %ld, call %d\n", seed, call_.number);
}

size_t elements(size_t rows, size_t pitch, size_t width) {
  return rows == 0 || width == 0 ? 0 : (rows - 1) * pitch + width;
}

/// Moves the block to pages of its own, one of which starts or ends just where the gap does.
static inline void protect(Array *array, size_t from, size_t to, int protection) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = array->skew + array->count * array->stride;
  const size_t edge = from > array->skew ? from : to, shift = round_up(edge, page) - edge;
  array->mapped = round_up(shift + bytes, page);
  array->pages = (char *)mmap(NULL, array->mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  array->block = (char *)memcpy(array->pages + shift, array->host, bytes);
  const size_t first = from > array->skew ? shift + from : 0;
  const size_t end = to == bytes ? array->mapped : (shift + to) / page * page;
  if (first < end)
    mprotect(array->pages + first, end - first, protection);
}

void *new_array_with_gap(const char *name, const char *tags, size_t count, long from, long to, int traits) {
  const size_t stride = stride_of(tags);
  const size_t skew = call_.skew * (call_.count + 1) % 5 * stride, bytes = skew + count * stride;
  const Memory memory = call_.memory == MIXED ? (Memory)((call_.count + call_.number) % MIXED) : call_.memory;
  Array array = {name, tags, count, stride, skew, memory, (char *)calloc(bytes + !bytes, 1), NULL, NULL, 0};
  for (size_t i = 0, at = skew; i < count; at = skew + ++i * stride)
    for (const char *tag = tags; *tag; at += size_of_tag(*tag++)) {
      const Scalar scalar = random_scalar(*tag);
      memcpy(array.host + (at = round_up(at, size_of_tag(*tag))), &scalar, size_of_tag(*tag));
    }
  array.block = array.host;
  if (from < to && (traits & ZEROED))
    memset(array.host + skew + from * stride, 0, (to - from) * stride);
  if (from < to && (traits & (READ_ONLY | UNREADABLE)) && memory == HOST)
    protect(&array, skew + from * stride, skew + to * stride, traits & READ_ONLY ? PROT_READ : PROT_NONE);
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

void *new_array(const char *name, const char *tags, size_t count) {
  return new_array_with_gap(name, tags, count, 0, 0, 0);
}

void leave_unreported(const void *first) { array_at(first)->tags = ""; }

void reverse_on_host(void *first) {
  const Array *array = array_at(first);
  char held[48];
  for (size_t i = 0; array->memory == HOST && i < array->count / 2; ++i) {
    char *a = (char *)first + i * array->stride, *b = (char *)first + (array->count - 1 - i) * array->stride;
    memcpy(held, a, array->stride), memcpy(a, b, array->stride), memcpy(b, held, array->stride);
  }
}

void lend(void *first, size_t offset, size_t step, long count) {
  if (array_at(first)->memory != HOST)
    return;
  for (long i = 0; i < count && neighbour_.count < 64; i += count / 5 + 1) {
    neighbour_.bytes[neighbour_.count] = (uint8_t *)first + offset + i * step;
    neighbour_.firsts[neighbour_.count] = *neighbour_.bytes[neighbour_.count];
    ++neighbour_.count;
  }
}

static inline void *keep_changing(void *unused) {
  uint8_t added = 0;
  for (int is_last = 0; !is_last; ++added) {
    usleep(100);
    is_last = !__atomic_load_n(&neighbour_.is_running, __ATOMIC_ACQUIRE);
    for (int i = 0; i < neighbour_.count; ++i) {
      neighbour_.lost |= *neighbour_.bytes[i] != (uint8_t)(neighbour_.firsts[i] + added);
      *neighbour_.bytes[i] = is_last ? neighbour_.firsts[i] : neighbour_.firsts[i] + added + 1;
    }
  }
  return unused;
}

void start_neighbour(void) {
  neighbour_.is_running = neighbour_.count > 0;
  if (neighbour_.is_running)
    pthread_create(&neighbour_.thread, NULL, keep_changing, NULL);
}

static inline void stop_neighbour(void) {
  if (neighbour_.count == 0)
    return;
  __atomic_store_n(&neighbour_.is_running, 0, __ATOMIC_RELEASE);
  pthread_join(neighbour_.thread, NULL);
  puts(neighbour_.lost ? "the neighbour lost an update" : "the neighbour kept its updates");
  neighbour_.count = 0, neighbour_.lost = 0;
}

static inline uint64_t digest_of(const char *tags, const char *first, size_t count) {
  const size_t stride = stride_of(tags);
  uint64_t digest = 0;
  for (size_t i = 0, at = 0; i < count; at = ++i * stride)
    for (const char *tag = tags; *tag; at += size_of_tag(*tag++)) {
      digest = (digest ^ bits_of(*tag, first + (at = round_up(at, size_of_tag(*tag))))) * 0x9e3779b97f4a7c15U;
      digest ^= digest >> 29;
    }
  return digest;
}

static inline void report_bits(const char *name, uint64_t bits) {
  printf("%s %016llx\n", name, (unsigned long long)bits);
}

void report_scalar(const char *name, const char *tag, const void *scalar) { report_bits(name, bits_of(*tag, scalar)); }

void report_elements(const char *name, const char *tags, const void *first, size_t count) {
  report_bits(name, digest_of(tags, (const char *)first, count));
}

void report_pointer(const char *name, const void *first) {
  for (const Array *array = call_.arrays; array < call_.arrays + call_.count; ++array)
    if (array->block + array->skew == first)
      printf("%s points to %s\n", name, array->name);
}

void report_arrays(void) {
  stop_neighbour();
  for (; call_.count > 0; --call_.count) {
    const Array array = call_.arrays[call_.count - 1];
    const size_t bytes = array.skew + array.count * array.stride;
    if (array.pages) {
      mprotect(array.pages, array.mapped, PROT_READ);
      memcpy(array.host, array.block, bytes);
      munmap(array.pages, array.mapped);
    }
#ifdef SYSTOLE_ENABLED
    if (array.memory != HOST) {
      cudaMemcpy(array.host, array.block, bytes, cudaMemcpyDefault);
      cudaFree(array.block);
    }
#endif
    const uint64_t before = digest_of("B", array.host, array.skew);
    report_bits(array.name, before ^ digest_of(array.tags, array.host + array.skew, array.count));
    free(array.host);
  }
}
// NOLINTEND(misc-definitions-in-headers)
