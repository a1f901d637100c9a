// Tensor cores round floats to tf32, even under --fp=strict. SYSTOLE_VERIFY allows for that, in a bfloat16 too.
// RUN: systole-cc --emulate --fp=strict -I%{support} %s -o %t && env SYSTOLE_VERIFY=1 %t | FileCheck %s
#include "testing.h"

#include <cuda_bf16.h>

int main() {
  constexpr int kSize = 24;
  const float *a = random_floats(kSize * kSize);
  static float wide[kSize][kSize];
  static __nv_bfloat16 narrow[kSize][kSize];
#pragma systole tensor(tf32)
  for (int i = 0; i < kSize; ++i)
    for (int j = 0; j < kSize; ++j) {
      float sum = 0;
      for (int k = 0; k < kSize; ++k)
        sum += a[i * kSize + k] * a[k * kSize + j];
      wide[i][j] = sum, narrow[i][j] = sum;
    }

  double exact = 0;
  for (int k = 0; k < kSize; ++k)
    exact += double{a[k]} * a[k * kSize];
  const double error = __builtin_fabs(wide[0][0] / exact - 1);
  // CHECK: rounded within the bound
  puts(error > 0x1p-20 && error < 0x1p-10 ? "rounded within the bound" : "not as a tf32 rounds");
  return __builtin_fabs(__bfloat162float(narrow[0][0]) / exact - 1) < 0x1p-7 ? 0 : 1;
}
