// Beside host statements, the flags that choose walls are read by the host, so the walls share launches.
// max-launches: 12
#include "testing.h"

enum { kSide = 30 };

static void mirror(float *a, int n, const int *isWall) {
  if (isWall[0])
    for (int y = 1; y < n - 1; ++y)
      a[y * n] = a[y * n + 1];
  if (isWall[1])
    for (int y = 1; y < n - 1; ++y)
      a[y * n + n - 1] = a[y * n + n - 2];
  if (isWall[2])
    for (int x = 1; x < n - 1; ++x)
      a[x] = a[n + x];
}

static void run(float *u, float *v, int n, int *isWall, const _Bool *wanted) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    if (wanted && wanted[0])
      mirror(u, n, isWall);
    if (wanted && wanted[1])
      mirror(v, n, isWall);
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        u[y * n + x] += v[y * n + x - 1] + v[y * n + x + 1] + v[(y - 1) * n + x];
    isWall[t] = printf("step %d\n", t) > 0 && !isWall[t];
  }
}

int main(void) {
  static float u[kSide * kSide], v[kSide * kSide];
  int isWall[] = {1, 0, 1};
  const _Bool wanted[] = {0, 1};
  for (int i = 0; i < kSide * kSide; ++i)
    v[i] = (float)(next_random() % 256);
  run(u, v, kSide, isWall, wanted);
  run(v, u, kSide, isWall, NULL);
  print_digest("u", u, sizeof u);
  print_digest("v", v, sizeof v);
}
