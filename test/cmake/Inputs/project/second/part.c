#include <factor.h>

void second(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = in[i] * FACTOR + OFFSET;
}
