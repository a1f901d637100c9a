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

int main(void) {
  for (int half = 0; half < 50; half += 7) {
    int pitch = 2 * half + 3;
    double *grid = random_doubles(pitch * pitch);
    relax(grid + (half + 1) * pitch + half + 1, half, pitch);
    REPORT(grid, pitch * pitch);
  }
}
