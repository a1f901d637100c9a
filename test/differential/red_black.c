// In place, one colour by a guard on negative coordinates and the other by a stride.
#include "testing.h"

void relax(double *centre, int half, int pitch) {
#pragma systole
  {
    for (int i = -half; i <= half; i++)
      for (int j = -half; j <= half; j++)
        if ((i + j) % 2 == 1)
          centre[i * pitch + j] =
              (centre[(i - 1) * pitch + j] + centre[(i + 1) * pitch + j] + centre[i * pitch + j - 1]) / 3;
    for (int i = -half; i <= half; i++)
      for (int j = -half + (i & 1); j <= half; j += 2)
        centre[i * pitch + j] += 0.5 * (centre[(i + 1) * pitch + j] - centre[i * pitch + j + 1]);
  }
}

enum { W = 12, H = 24 };

static int mirrored(int i, int n) { return i < 0 ? -1 - i : i < n ? i : 2 * n - 1 - i; }

// With a constant width, the step of 2 and the rows are all literal strides.
void one_colour(const float *in, float *out) {
#pragma systole
  for (int y = 0; y < H; y++)
    for (int x = y & 1; x < W; x += 2)
      out[y * W + x] = in[y * W + mirrored(x - 3, W)] + in[y * W + x] + in[mirrored(y - 1, H) * W + x];
}

// The colour goes by the cell's place in a larger grid. A negative sum has a negative remainder.
void by_global_place(double *u, int w, int h, int x0, int y0, int colour) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      if ((x + x0 + y + y0) % 2 == colour)
        u[y * w + x] = 0.25 * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
}

int main(void) {
  for (int x0 = -31; x0 < 9; x0 += 13) {
    double *part = random_doubles(W * H);
    for (int colour = -1; colour < 2; colour++)
      by_global_place(part, W, H, x0, 3, colour);
    REPORT(part, W * H);
  }
  float *board = random_floats(W * H), *colour = random_floats(W * H);
  one_colour(board, colour);
  REPORT(colour, W * H), free(board);
  for (int half = 0; half < 50; half += 7) {
    int pitch = 2 * half + 3;
    double *grid = random_doubles(pitch * pitch);
    relax(grid + (half + 1) * pitch + half + 1, half, pitch);
    REPORT(grid, pitch * pitch);
  }
}
