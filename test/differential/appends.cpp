// Lists that cells are appended to under a test keep the source's order, and nothing past their ends is stored to.
#include "testing.h"

#include <initializer_list>

namespace {

struct Point {
  short x, y;
  float strength;
};

int peaks(const float *r, Point *list, int w, int h, float least) {
  int n = 0;
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      if (const float v = r[y * w + x]; v > least && v > r[y * w + x - 1] && v > r[(y + 1) * w + x])
        list[n++] = {static_cast<short>(x), static_cast<short>(y), v};
  return n;
}

int upTo(const float *r, int *list, int cells, int n, int capacity) {
#pragma systole
  for (int i = cells - 1; i >= 0; --i)
    if (r[i] > 0.5f && n < capacity)
      list[n++] = i;
  return n;
}

size_t pairs(const float *r, float *xy, int *flags, int cells, size_t room) {
  size_t n = 0;
#pragma systole
  for (int i = 0; i < cells; ++i) {
    flags[i] = r[i] < 0.2f;
    if (r[i] >= 0.3f)
      continue;
    if (n < room) {
      xy[n] = r[i];
      xy[n + 1] = i + n;
    }
    n += 2;
  }
  return n;
}

int inSteps(float *r, int *list, int cells) {
  int n = 0;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < cells; ++i)
      r[i] *= 1.1f;
    for (int i = 0; i < cells; ++i)
      if (r[i] > 0.9f) {
        list[n] = 10 * i + t;
        ++n;
      }
  }
  return n;
}

int twoLists(float *a, float *b, int *low, int *high, int cells, int room) {
  int lows = 0, highs = 0, overflows = 0;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 1; i < cells - 1; ++i) {
      b[i] = (a[i - 1] + a[i + 1]) * 0.5f;
      if (b[i] < 0.4f)
        low[lows++] = static_cast<int>(100 * a[i]);
      else if (highs + 1 <= room - 1)
        high[highs++] = i;
      else
        overflows = 1;
    }
    float *old = a;
    a = b, b = old;
  }
  return 100 * lows + 2 * highs + overflows;
}

void eachStep(const float *r, int *list, int *counts, int cells, int room) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    int n = 0;
    for (int i = 0; i < cells; ++i) {
      if (r[i] < 0.3f * t || n >= room)
        continue;
      list[t * room + n++] = i;
    }
    counts[t] = n;
  }
}

void printing(float *r, int *list, int cells) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    int n = 0;
    for (int i = 0; i < cells; ++i) {
      if (r[i] > 0.8f - 0.3f * t)
        list[n++] = i;
    }
    printf("%d, the last at %d\n", n, list[n - 1]);
  }
}

} // namespace

int main() {
  for (const int w : {3, 150}) {
    const int h = 21, cells = w * h;
    float *r = random_floats(cells), *xy = random_floats(40);
    auto *points = static_cast<Point *>(calloc(cells, sizeof(Point)));
    int *list = static_cast<int *>(calloc(3 * cells, sizeof(int))), *few = static_cast<int *>(calloc(9, sizeof(int)));
    printf("%d\n", peaks(r, points, w, h, 0.4f)), printf("%d\n", peaks(r, nullptr, w, h, 9));
    printf("%d\n", upTo(r, few, cells, 2, 9)), printf("%d\n", upTo(r, few, cells, 12, 9));
    printf("%zu\n", pairs(r, xy, list, cells, 40));
    printf("%d\n", inSteps(r, list, cells));
    float *spare = random_floats(cells);
    printf("%d\n", twoLists(r, spare, list, few, cells, 9));
    print_digest("lows", list, 3 * cells * sizeof *list), free(spare);
    eachStep(r, list, few, cells, 50);
    printing(r, list, cells);
#pragma systole data(list[0 : cells])
    upTo(r, list, cells, 1, cells);
    REPORT(points, cells), REPORT(list, 3 * cells), REPORT(few, 9), REPORT(xy, 40), free(r);
  }
}
