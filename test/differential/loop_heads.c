// Loops whose heads hold extreme values, or whose counters wrap around. Only those that a comment names fall back.
// max-fallbacks: 9
#include "testing.h"

#include <limits.h>

enum { N = 300 };
static int cells[N];

#define SHOW(call) (call, print_digest(#call, cells, sizeof cells))

static void upTo(size_t n, size_t limit) {
#pragma systole
  for (size_t i = 0; i < n && i < limit; ++i)
    cells[i] += 1;
}

static void withBreak(int *a, size_t n, size_t limit) {
#pragma systole
  for (size_t i = 0; i < n; ++i) {
    if (i >= limit)
      break;
    a[i] += 1;
  }
}

static void through(long n, long last) {
#pragma systole
  for (long i = 0; i < n && i <= last; ++i)
    cells[i] += 1;
}

static void downTo(long n, long first) {
#pragma systole
  for (long i = n - 1; i >= 0 && i >= first; --i)
    cells[i] += 1;
}

static void between(long least, long most) {
#pragma systole
  for (long i = least; i <= most; ++i)
    cells[i] += 1;
}

static void from(size_t first, size_t n) {
#pragma systole
  for (size_t i = first; i < n; ++i)
    cells[i] += 1;
}

static void untilStop(int steps, int stop) {
#pragma systole
  for (int t = 0; t < steps && t != stop; ++t)
    for (int i = 0; i < N; ++i)
      cells[i] += t;
}

static void ray(int n, int x, int dx, int w) {
#pragma systole
  for (int i = 0; i < n && x < w; ++i, x += dx)
    cells[i] += x;
}

static void eitherWay(size_t first, size_t step) {
#pragma systole
  for (size_t i = first; i < N; i += step)
    cells[i] += 1;
}

static void countdown(unsigned n, unsigned last) {
#pragma systole
  for (unsigned i = n - 1; i != last - 1; --i)
    cells[i] += 1;
}

static void pastZero(size_t n, size_t last) {
#pragma systole
  for (size_t i = n - 1; i >= last && i < n; --i)
    cells[i] += 1;
}

static void sequenceNumbers(unsigned start, unsigned n) {
#pragma systole
  for (unsigned i = start; i - start < n; ++i)
    cells[i - start] += i > start;
}

static void keys(uint64_t first, uint64_t end) {
#pragma systole
  for (uint64_t key = first; key < end; ++key)
    cells[key - first] += (int)(key % 7);
}

static void hashedCountdown(long n) {
#pragma systole
  for (unsigned i = (unsigned)n - 1; i != UINT_MAX; --i)
    if ((int)(i * 374761393U) < 0)
      cells[i] += 1;
}

static void fromASignedStart(long first, size_t n) {
#pragma systole
  for (long i = first; (size_t)i < n; ++i)
    cells[i] += 1;
}

/// The time loop is serial, although some starts would leave its two nests nothing in common.
static void nestsWithBoundsOfTheirOwn(int *other, int first, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = first; i < n; ++i)
      other[i] = cells[i] + 1;
    for (int i = 0; i < n; i += 3)
      cells[i] = other[i];
  }
}

static void totalOfAPart(int *total, int part, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (i < part)
      cells[i] += 1, total[0] += cells[i];
}

static void unlessThereIsNone(const long *counts, int *other) {
#pragma systole
  for (int i = 0; i < N; ++i) {
    unsigned hash = 0;
    if (counts[i % 2] != LONG_MAX) {
      for (long k = 0; k < counts[i % 2]; ++k)
        hash = hash * hash + 1;
      other[i] = (int)hash;
    }
    cells[i] = (int)(hash >> 1);
  }
}

static void narrow(int limit) {
#pragma systole
  for (uint8_t i = 0; i < limit; i += 100) // NOLINT(bugprone-too-small-loop-variable)
    cells[i] += 1;
}

static void search(const size_t *first, size_t limit) {
#pragma systole
  for (int i = 0; i < N; ++i) {
    int steps = 0;
    for (size_t j = first[i % 2]; j < limit; ++j, ++steps)
      if (j * j > (size_t)i)
        break;
    cells[i] += steps;
  }
}

// The loop over layers seems serial, though it hands no value on.
static void layers(short *f, int w, int h, size_t stop, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 2; y < h - 2; ++y)
      f[y * w + w - 2] = f[y * w + 2];
    for (int layer = 0; layer != stop && layer < 1; layer += 3)
      for (int y = 0; y < h; ++y)
        f[y * w + 1 - layer] = f[y * w + w - 3 - layer];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        f[y * w + x] += x + y;
  }
}

int main(void) {
  SHOW(upTo(100, 20)), SHOW(upTo(100, SIZE_MAX)), SHOW(upTo(SIZE_MAX, 7));
  SHOW(withBreak(cells, 100, SIZE_MAX));
  SHOW(through(100, LONG_MAX)), SHOW(downTo(100, LONG_MIN)), SHOW(downTo(100, 40));
  SHOW(untilStop(5, 2)), SHOW(untilStop(5, -1));
  SHOW(countdown(100, 0)), SHOW(countdown(100, 30)), SHOW(countdown(0, 0));
  SHOW(pastZero(100, 0)), SHOW(pastZero(100, 30)), SHOW(pastZero(0, 0));
  SHOW(between(3, 9)), SHOW(from(5, 9)), SHOW(ray(40, 50, 7, 200)), SHOW(ray(40, 500, 0, 200));
  SHOW(eitherWay(7, 1)), SHOW(sequenceNumbers(77, 9)), SHOW(narrow(150));
  SHOW(search((size_t[]){2, SIZE_MAX}, 4)), SHOW(search((size_t[]){2, SIZE_MAX}, SIZE_MAX));
  SHOW(keys(1000, 1100)), SHOW(hashedCountdown(100));

  static int other[N];
  SHOW(nestsWithBoundsOfTheirOwn(other, 1, N, 4));
  SHOW(totalOfAPart(other, 100, N)), printf("%d\n", other[0]);
  SHOW(unlessThereIsNone((long[]){5, LONG_MAX}, other));
  static short field[20 * 15];
  layers(field, 20, 15, 0, 3), layers(field, 20, 15, 7, 3), print_digest("layers", field, sizeof field);

  // These fall back.
  SHOW(fromASignedStart(LONG_MAX, 32));
  SHOW(keys(LONG_MAX - 3, LONG_MAX + 3UL));
  SHOW(between(LONG_MAX, LONG_MIN)), SHOW(from(SIZE_MAX, 100));
  SHOW(ray(40, 50, 0, 200)), SHOW(ray(40, 50, -1, 200)), SHOW(eitherWay(7, SIZE_MAX));
  SHOW(sequenceNumbers(UINT_MAX - 3, 9)), SHOW(narrow(250));
}
