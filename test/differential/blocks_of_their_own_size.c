// Each block's nest is one launch, although its bounds are read from the table of blocks.
// max-launches: 12
#include "testing.h"

typedef struct {
  int w, h;
  float *a, *b;
} Block;

static void run(Block *c, int blocks) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int k = 0; k < blocks; ++k)
      for (int y = 1; y < c[k].h - 1; ++y)
        for (int x = 1; x < c[k].w - 1; ++x)
          c[k].b[y * c[k].w + x] = c[k].a[y * c[k].w + x - 1] + c[k].a[(y + 1) * c[k].w + x];
    for (int k = 0; k < blocks; ++k)
      for (int y = 1; y < c[k].h - 1; ++y)
        for (int x = 1; x < c[k].w - 1; ++x)
          c[k].a[y * c[k].w + x] = c[k].b[y * c[k].w + x];
  }
}

int main(void) {
  static float cells[4][600];
  for (int i = 0; i < 4 * 600; ++i)
    cells[i / 600][i % 600] = (float)(next_random() % 256);
  Block blocks[] = {{20, 30, cells[0], cells[1]}, {37, 9, cells[2], cells[3]}};
  run(blocks, 2);
  print_digest("cells", cells, sizeof cells);
}
