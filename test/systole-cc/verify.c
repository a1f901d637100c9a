// SYSTOLE_VERIFY passes right results through unchanged, names the first wrong cell, and says what it cannot check.
// RUN: systole-cc --emulate -fsanitize=address %s -o %t -lm
// RUN: %t > %t.plain
// RUN: env SYSTOLE_VERIFY=1 %t 2> %t.said | diff - %t.plain
// RUN: FileCheck %s --check-prefix=SAID --implicit-check-not=systole: < %t.said
// RUN: env SYSTOLE_VERIFY=1 not --crash %t stale 2>&1 | FileCheck %s --check-prefix=STALE
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>

enum { W = 9, H = 6, N = W * H };

static int accumulate(const float *in, float *out) {
  int y;
  // SAID: verify.c:[[@LINE+2]]: warning: systole: SYSTOLE_VERIFY cannot check this region, because 'in' is in device
  // STALE: verify.c:[[@LINE+1]]: error: systole: SYSTOLE_VERIFY: 'out' differs at [2][3], element 21: the GPU gives
#pragma systole
  for (y = 1; y < H - 1; ++y)
    for (int x = 1; x < W - 1; ++x)
      out[y * W + x] += 0.1F * in[y * W + x + 1] + 0.7F * sinf(in[y * W + x]);
  return y;
}

static void poke(float *cell) { *cell = 1000; }

int main(int argc, char **argv) {
  (void)argv;
  static float in[N], out[N];
  float *managed = NULL, *device = NULL;
  cudaMallocManaged((void **)&managed, sizeof in, cudaMemAttachGlobal);
  cudaMalloc((void **)&device, sizeof in);
  for (int i = 0; i < N; ++i)
    in[i] = managed[i] = (float)i / 3;
  cudaMemcpy(device, in, sizeof in, cudaMemcpyHostToDevice);

  printf("%d\n", accumulate(in, out) + accumulate(in, managed) + accumulate(device, out) + accumulate(device, out));
#pragma systole data(in, out)
  {
    accumulate(in, out);
    if (argc > 1)
      poke(&in[2 * W + 4]); // STALE-SAME: , and the original loop 10{{[0-9]}}.
    accumulate(in, out);
  }
  for (int i = 0; i < N; ++i)
    printf("%a %a\n", out[i], managed[i]);
  cudaFree(managed), cudaFree(device);
}
