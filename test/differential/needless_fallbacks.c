// Loops whose boxes are loose, or whose sizes are hard to tell from margins. None has a reason to fall back.
#include "testing.h"

typedef struct {
  float value;
  uint8_t level, spare;
} Sample;

static unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

// The box of whole tiles begins before the array, although no subscript does.
static unsigned in_unsigned_tiles(const unsigned *in, unsigned w, unsigned h) {
  unsigned total = 3;
#pragma systole
  for (unsigned y = 0; y < h; ++y)
    for (unsigned x0 = 0; x0 < w; x0 += 16)
      for (unsigned x = x0; x < smaller(x0 + 16, w); ++x)
        if (y >= 1 && y + 1 < h && x >= 1 && x + 1 < w)
          total *= (in[(y - 1) * w + x - 1] + in[(y + 1) * w + x + 1]) | 1;
  return total;
}

// A tile's last pair does not fill it.
static unsigned in_tiles_of_pairs(const unsigned *pairs, int w, int h) {
  unsigned total = 3;
#pragma systole
  for (int y0 = 0; y0 < h; y0 += 32)
    for (int x0 = 0; x0 < w; x0 += 16)
      for (int y = y0; y < y0 + 32 && y < h; ++y)
        for (int x = x0; x < x0 + 16 && x < w; ++x)
          total *= pairs[(y * w + x) * 2] | 1;
  return total;
}

// The tiles cannot be undone, since the body uses their starts.
static void by_place_in_tile(unsigned *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int tile = 0; tile < (w + 15) / 16; ++tile)
      for (int i = 0; i < 16; ++i)
        if (16 * tile + i < w)
          out[y * w + 16 * tile + i] = tile * i;
}

// h is in both of the loop's bounds.
static void down_to_a_floor(const float *in, float *out, int w, int h, long floor, unsigned end) {
#pragma systole
  for (long row = (long)h - 1; row >= 0 && row >= floor; --row) {
    const unsigned y = row;
    for (unsigned x = w; x-- > 0;)
      out[y * w + x] = y * w + x < end ? in[y * w + x] : 2;
  }
}

static void checkerboard_by_short_rows(const float *in, float *out, Sample *samples, int w, int h) {
#pragma systole
  for (short row = 0; row < h; ++row) { // NOLINT(bugprone-too-small-loop-variable)
    const int y = row;
    for (int x = y & 1; x < w; x += 2)
      out[y * w + x] = -in[y * w + x], samples[y * w + x].value = y;
  }
}

// Too dear for isl at full precision.
static void checkerboard_by_sizes(const int *in, unsigned *out, size_t w, size_t h, size_t pitch) {
#pragma systole
  for (size_t y = 0; y < h; ++y)
    for (size_t x = y & 1; x < w; x += 2) {
      const int below = (int)y + 1 < (int)h ? (int)y + 1 : (int)h - 1,
                right = (int)x + 1 < (int)w ? (int)x + 1 : (int)w - 1;
      out[y * w + x] = in[below * pitch + x] - in[y * pitch + right];
    }
}

static void stripes_of_structs(const uint8_t *mask, Sample *out, int w, int h, uint16_t tick, size_t start) {
#pragma systole
  for (int y = 0; tick != 100 && y < h; ++y, ++tick)
    for (size_t column = start; column < w; ++column) {
      const int x = column;
      if (mask[y * w + x] & 1 && x / 4 % 3)
        out[y * w + x].value = x, out[y * w + x].level = y;
    }
}

static void red_black_structs(Sample *cells, int w, int h, int sweeps) {
#pragma systole
  for (int t = 0; t < sweeps; ++t)
    for (int colour = 0; colour < 2; ++colour)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 0; x < w; ++x)
          if ((x + y) % 2 == colour && x % 5 != 2 && y % 3 != 1)
            cells[y * w + x].value = cells[(y - 1) * w + x].value + 1;
}

// The source's index is flat, and lies beyond the first row.
static void red_black_with_a_source(int *u, int w, int h, int source, int sweeps) {
#pragma systole
  for (int t = 0; t < sweeps; ++t) {
    for (int colour = 0; colour < 2; ++colour)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          if ((x + y + colour) % 2 != 0)
            u[y * w + x] = (u[(y + 1) * w + x] - u[y * w + x]) / 2;
    u[source] = t;
  }
}

// The colours alternate along the larger stride, which is a constant.
static void red_black_by_columns(float *u) {
#pragma systole
  for (int y = 1; y < 10; ++y)
    for (int x = 1 + y % 2; x < 39; x += 2)
      u[x * 11 + y] = u[x * 11 + y + 1] + u[(x - 1) * 11 + y];
}

// Every row has as many cells of the colour, so rows differ only in where they start.
static void red_black_of_even_width(float *u) {
#pragma systole
  for (int y = 1; y < 19; ++y)
    for (int x = 1 + y % 2; x < 21; x += 2)
      u[y * 22 + x] = u[y * 22 + x + 1] + u[(y - 1) * 22 + x];
}

// No read shows that the planes are a whole number of rows apart.
static void every_third_row_of_levels(float *u, int w, int h, int level, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; y += 3)
      for (int x = 0; x < w; ++x)
        u[((level + 2) % 3 * h + y) * w + x] = u[((level + 1) % 3 * h + y) * w + x] - u[(level * h + y) * w + x];
    level = (level + 1) % 3;
  }
}

// Each step's rows are independent, but the first step writes what the second reads.
static void levels_that_settle(float *u, int w, int h, int from, int to, int first, int steps) {
#pragma systole
  for (int t = 0; t < steps; t += 3) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        u[(to * h + y) * w + x] = u[(from * h + y + 1) * w + x] + 1;
    from = (t + first + 2) % 3, to = (t + first + 3) % 3;
  }
}

static void where_unmasked(const uint8_t *mask, const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = mask[i] & 1 ? -1 : 2 * in[i];
}

static void thresholds_and_sources(const float *in, float *out, const int *places, int n) {
#pragma systole data(in : in[0 : n], places[0 : 3], inout : out[0 : n])
  {
#pragma systole
    for (int t = 0; t < 3; ++t) {
      for (int i = 1; i < n; ++i)
        if (out[i] < in[i] + in[i - 1])
          out[i] = in[i] / 2;
      for (int s = 0; s < 3; ++s)
        out[places[s] % n] += 0.25f;
    }
  }
}

int main(void) {
  float *columns = random_floats(440);
  red_black_by_columns(columns), red_black_of_even_width(columns);
  REPORT(columns, 440);

  static const int sizes[][2] = {{1, 3}, {3, 5}, {13, 46}, {16, 20}, {63, 5}, {100, 12}};
  for (size_t i = 0; i < COUNT(sizes); ++i) {
    const int w = sizes[i][0], h = sizes[i][1], n = w * h;
    unsigned *words = (unsigned *)random_ints(n, 1000), *pairs = (unsigned *)random_ints(2 * n - 1, 1000);
    float *in = random_floats(n), *out = random_floats(n);
    uint8_t *mask = random_bytes(n);
    Sample *samples = calloc(n, sizeof *samples);
    printf("%u %u\n", in_unsigned_tiles(words, w, h), in_tiles_of_pairs(pairs, w, h));
    by_place_in_tile(words, w, h);
    print_digest("tiles", words, n * sizeof *words);
    down_to_a_floor(in, out, w, h, 1, n - 2);
    checkerboard_by_short_rows(in, out, samples, w, h);
    stripes_of_structs(mask, samples, w, h, 60, 0), stripes_of_structs(mask, samples, w, h, 7, 5);
    checkerboard_by_sizes((const int *)pairs, words, w, h, w);
    red_black_structs(samples, w, h, 2);
    red_black_with_a_source((int *)pairs, w, h, n / 2, 3);
    print_digest("source", pairs, n * sizeof *pairs);
    float *levels = random_floats(3 * n);
    every_third_row_of_levels(levels, w, h, 2, 4), levels_that_settle(levels, w, h, 1, 2, 0, 7);
    REPORT(levels, 3 * n);
    where_unmasked(mask, in, in, n);
    thresholds_and_sources(in, out, (const int[]){700, 3, 41}, n);
    REPORT(words, n), REPORT(out, n), REPORT(samples, n), free(pairs), free(in), free(mask);
  }
}
