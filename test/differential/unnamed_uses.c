// Uses of a variable that are not in plain sight: cleanups, sizes in types and pointers.
// max-fallbacks: 1
#include "testing.h"

static int cells[100];

static void showTotal(int *total) { printf("total %d\n", *total); }
static void showRow(int (*row)[100]) { printf("row %d\n", (*row)[7]); }

static void cleanups(void) {
  __attribute__((cleanup(showTotal))) int total = 0;
  __attribute__((cleanup(showRow))) int row[100] = {0};
#pragma systole
  for (int i = 0; i < 100; ++i)
    total += cells[i] = row[i] = i;
}

static void sizeInAType(void) {
  int widest = 1;
#pragma systole
  for (int i = 0; i < 100; ++i)
    if (cells[i] > widest)
      widest = cells[i];
  int (*rows)[widest] = NULL;
  printf("%zu\n", sizeof *rows);
}

/// With `adaptive`, the time loop changes dt through a pointer.
static void changedThroughAPointer(int adaptive) {
  int dt = 16, unused = 1;
  int *step = adaptive ? &dt : &unused;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < 100; ++i)
      cells[i] += dt;
    *step /= 2;
  }
  printf("%d\n", cells[5]);
}

static void typesKeepTheirSizes(int w, int h) {
  typedef int Row[w];
  w -= 2;
#pragma systole
  for (int y = 0; y < h; ++y) {
    int pitch = w + 2;
    typedef int Own[pitch];
    pitch = 1;
    for (int x = 0; x < w; ++x)
      ((Row *)cells)[y][x] = y + (int)sizeof(Own) * pitch;
  }
  print_digest("rows", cells, sizeof cells);
}

static void wholeUnions(void) {
  static union {
    struct {
      char kind;
      int count;
    } small;
    char text[6];
  } a[50], b[50];
  static union {
    _Bool flag;
    uint8_t level;
  } c[50], d[50];
  for (int i = 0; i < 50; ++i)
    snprintf(a[i].text, sizeof a[i].text, "%05d", 1999 * i), c[i].level = (uint8_t)i;
#pragma systole
  for (int i = 0; i < 50; ++i)
    b[i] = a[i], d[i] = c[i];
  printf("%s %d\n", b[7].text, d[42].level);
}

int main(void) {
  cleanups(), sizeInAType(), wholeUnions();
  changedThroughAPointer(0), changedThroughAPointer(1);
  typesKeepTheirSizes(20, 5);
}
