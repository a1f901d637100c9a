// Values seen as their bytes: unions, casts, packed structs, and the C library's functions on blocks.
#include "testing.h"

#include <string.h>

typedef union {
  uint32_t word;
  float real;
  uint8_t channels[4];
  int16_t halves[2];
} Word;

static uint32_t *random_words(size_t n) { return (uint32_t *)random_bytes(4 * n); }

/// Each branch writes another member.
static void unions(const uint32_t *in, uint32_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w; x++) {
      Word p;
      if (in[y * w + x] & 1)
        p.word = in[y * w + x - 1];
      else if (x & 1)
        p.halves[0] = (int16_t)-x, p.halves[1] = (int16_t)y;
      else
        p.real = (float)(x + y);
      p.channels[2] += 3;
      uint32_t word = p.word;
      ((uint8_t *)&word)[1] = (uint8_t)"@%#*"[x % 4];
      out[y * w + x] = __builtin_bswap32(word) + p.halves[1] + __builtin_clz(word) + __builtin_ctz(word);
    }
}

static void blocks(const float *in, float *out, int w, int h) {
#pragma systole
  {
    memset(out, 0x3f, w * sizeof *out);
    for (int y = 1; y < h; y++) {
      memcpy(out + y * w, in + (y - 1) * w, w * sizeof *out);
      memmove(out + y * w + 1, out + y * w, (w - 1) * sizeof *out);
    }
  }
}

struct __attribute__((packed)) Sample {
  uint8_t flags;
  uint16_t depth;
};

static void misaligned(const uint32_t *in, uint32_t *out, int w, int h) {
  const struct Sample *samples = (const struct Sample *)in;
#pragma systole
  for (int i = 0; i < w * h; i++) {
    uint32_t three = 0;
    memcpy(&three, samples + i, 3);
    ((struct Sample *)out)[i].depth = (uint16_t)(samples[i].depth + three / 7);
  }
}

int main(void) {
  REPORT_FILTER(unions, random_words);
  REPORT_FILTER(blocks, random_floats);
  REPORT_FILTER(misaligned, random_words);
}
