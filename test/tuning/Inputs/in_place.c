// Regions that give another result each time, unless a rehearsal is undone, wherever their arrays are.
#include <cuda_runtime.h>
#include <stdio.h>

enum { kCells = 500 };

static void onDevice(float *a) {
#pragma systole
  for (int i = 0; i < kCells; ++i)
    a[i] += 1;
}

static void resident(float *a) {
#pragma systole data(a[0 : kCells])
#pragma systole
  for (int i = 0; i < kCells; i += 2)
    a[i] = 2 * a[i] + 1;
}

static float untilLarge(float *a) {
  float sum = 0;
#pragma systole fp(reassociate)
  while (sum < 5000) {
    for (int i = 0; i < kCells; ++i)
      sum += a[i] += 0.1F * (float)i;
    printf("%g\n", sum);
  }
  return sum;
}

void neverCalled(float *a) {
#pragma systole mapping(parallel)
  for (int i = 0; i < kCells; ++i)
    a[i] = 0;
}

int main(void) {
  static float host[kCells];
  void *device = 0;
  if (getchar() != 'y' || cudaMalloc(&device, sizeof host) || cudaMemset(device, 0, sizeof host))
    return 1;
  onDevice(device);
  resident(host);
  return untilLarge(host) < 0;
}
