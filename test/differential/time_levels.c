// Time levels as planes of one array, in each way of numbering them.
#include "testing.h"

#define INTERIOR                                                                                                       \
  for (int y = 1; y < h - 1; ++y)                                                                                      \
    for (int x = 1; x < w - 1; ++x)
#define AROUND(p) (0.2f * ((p)[y - 1][x] + (p)[y + 1][x] + (p)[y][x - 1] + 2 * (p)[y][x + 1]))

static void in_the_head(int h, int w, float u[][h][w], int first, int last) {
#pragma systole steps(3) // fused
  for (int t = first, t0 = t % 3, t1 = (t + 2) % 3, t2 = (t + 1) % 3; t <= last;
       t += 1, t0 = t % 3, t1 = (t + 2) % 3, t2 = (t + 1) % 3)
    INTERIOR u[t2][y][x] = AROUND(u[t0]) - 0.1f * u[t1][y][x];
}

static void backwards(int h, int w, float u[][h][w], int first, int last) {
#pragma systole steps(2) // fused
  for (int t = last; t >= first; --t)
    INTERIOR u[(t + 2) % 3][y][x] = AROUND(u[t % 3]) - 0.1f * u[(t + 1) % 3][y][x];
}

static void by_masks(int h, int w, float u[][h][w], int first, int last) {
#pragma systole steps(4) // fused
  for (long t = first; t <= last; ++t)
    INTERIOR u[1 - (t & 1)][y][x] = AROUND(u[t & 1]);
}

static void by_a_test(int h, int w, float u[][h][w], int first, int last) {
  float (*even)[w] = u[0], (*odd)[w] = u[2];
#pragma systole steps(2) // fused
  for (int t = first; t <= last; ++t)
    if (t % 2 == 0) {
      INTERIOR odd[y][x] = AROUND(even);
    } else {
      INTERIOR even[y][x] = AROUND(odd);
    }
}

static void flipped(int h, int w, float u[][h][w], int first, int last) {
  int now = first & 1;
#pragma systole steps(3) // fused
  for (int t = first; t <= last; ++t) {
    INTERIOR u[1 - now][y][x] = AROUND(u[now]);
    now = 1 - now;
  }
  printf("now %d\n", now);
}

static void negated(int h, int w, float u[][h][w], int first, int last) {
  int now = 0;
#pragma systole steps(3) // fused
  for (int t = first; t <= last; ++t) {
    INTERIOR u[!now][y][x] = AROUND(u[now]);
    now = !now;
  }
  printf("now %d\n", now);
}

static void advanced(int h, int w, float u[][h][w], int first, int last) {
  int now = (first + 9) % 3;
#pragma systole steps(2) // fused
  for (int t = first; t <= last; ++t) {
    const int next = (now + 1) % 3, past = (now + 2) % 3;
    INTERIOR u[next][y][x] = AROUND(u[now]) - 0.1f * u[past][y][x];
    now = next;
  }
  printf("now %d\n", now);
}

static void each_advanced(int h, int w, float u[][h][w], int first, int last) {
  int past = 0, now = 1, next = 2;
#pragma systole steps(2) // fused
  for (int t = first; t <= last; ++t) {
    INTERIOR u[next][y][x] = AROUND(u[now]) - 0.1f * u[past][y][x];
    past = now, now = next, next = (next + 1) % 3;
  }
  printf("now %d\n", now);
}

static void rotated(float *u, int w, int h, int level, int past, int now, int next, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    INTERIOR {
      const int i = y * w + x;
      u[next * level + i] = 0.3f * (u[now * level + i - 1] + u[now * level + i + w]) - 0.2f * u[past * level + i];
    }
    for (int y = 1; y < h - 1; ++y)
      u[next * level + y * w] = u[next * level + y * w + 1];
    const int freed = past;
    past = now, now = next, next = freed;
  }
}

// The caller may name one plane twice.
static void one_step(int h, int w, float u[][h][w], int past, int now, int next) {
#pragma systole
  INTERIOR u[next][y][x] = AROUND(u[now]) - 0.1f * u[past][y][x];
}

// A negative counter leaves a remainder that is no phase.
static void from_below_zero(int h, int w, float u[][h][w], int first, int last) {
#pragma systole
  for (int t = first; t <= last; ++t)
    INTERIOR u[(t + 1) % 2 + 1][y][x] = AROUND(u[t % 2 + 1]);
}

// The planes that the loop reads are among those that it may write, and a survey finds them.
static void unsigned_planes(unsigned h, unsigned w, unsigned char *u, unsigned first, int steps, int gain, int *sign) {
#pragma systole mapping(systolic)
  for (int t = 0; t < steps; ++t) {
    for (unsigned y = 1; y + 1 < h; ++y)
      for (unsigned x = 1; x + 1 < w; ++x)
        u[(((t + (int)first + 2) % 3) * h + y) * w + x] = u[(((t + (int)first + 1) % 3) * h + y + 1) * w + x + 1] +
                                                          u[(((t + (int)first) % 3) * h + y) * w + x] + gain;
    *sign = -*sign;
  }
}

int main(void) {
  void (*const loops[])(int h, int w, float u[][h][w], int, int) = {in_the_head, backwards, by_masks, by_a_test,
                                                                    flipped,     negated,   advanced, each_advanced};
  static const int sizes[][2] = {{3, 3}, {17, 5}, {200, 45}}, spans[][2] = {{0, 6}, {1, 9}, {5, 12}, {4, 3}};
  for (size_t size = 0; size < COUNT(sizes); ++size) {
    const int w = sizes[size][0], h = sizes[size][1];
    float *u = random_floats(3 * w * h);
    for (size_t span = 0; span < COUNT(spans); ++span)
      for (size_t i = 0; i < COUNT(loops); ++i) {
        loops[i](h, w, (void *)u, spans[span][0], spans[span][1]);
        printf("%zu: ", i), print_digest("u", u, 3 * w * h * sizeof *u);
      }
    by_masks(h, w, (void *)u, -3, 4), by_a_test(h, w, (void *)u, -3, 4);
    from_below_zero(h, w, (void *)u, -4, 3), from_below_zero(h, w, (void *)u, 1, 6);
    print_digest("negative", u, 3 * w * h * sizeof *u);
    rotated(u, w, h, w * h, 0, 1, 2, 7), rotated(u, w, h, w * h, 2, 1, 0, 5);
    one_step(h, w, (void *)u, 2, 0, 1), one_step(h, w, (void *)u, 0, 0, 1), one_step(h, w, (void *)u, 1, 2, 1);
    print_digest("one step", u, 3 * w * h * sizeof *u);
    int sign = 1;
    unsigned_planes(h, w, (void *)u, 2, 4, 3, &sign);
    REPORT(u, 3 * w * h);
  }
}
