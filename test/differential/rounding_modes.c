// A GPU rounds to the nearest, and keeps subnormals. Under another mode, a region that rounds runs on the host.
// max-fallbacks: 4
#include <fenv.h>
#include <stdio.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

float small[100], sums[100];
int counts[100];

void add(float term) {
#pragma systole
  for (int i = 0; i < 100; ++i)
    sums[i] = small[i] + term;
#pragma systole
  for (int i = 0; i < 100; ++i)
    counts[i] += 1;
}

int main(void) {
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  small[0] = 1e-10f, small[1] = -1e-10f;
  for (int i = 0; i < 4; ++i) {
    fesetround(modes[i]);
    add(1);
    printf("%a %a %d\n", sums[0], sums[1], counts[0]);
  }
#ifdef __SSE__
  small[0] = 1e-40f;
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  add(0);
  printf("%a\n", sums[0]);
#endif
}
