#include "generated.h"

#include <stddef.h>

void first(const float *in, float *out, size_t n) {
#pragma systole
  for (size_t i = 0; i < n; ++i)
    out[i] = in[i] * T + GENERATED + STEP;
}
