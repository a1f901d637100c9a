#include <cstdio>

extern "C" void first(const float *in, float *out, size_t n);
extern "C" void second(const float *in, float *out, int n);

consteval int step() { return STEP; }

int main() {
  float in[2] = {1, 2}, a[2], b[2], c[2];
  first(in, a, 2);
  second(in, b, 2);
#pragma systole mapping(parallel)
  for (int i = 0; i < 2; ++i)
    c[i] = in[i] + step();
  std::printf("%s: %g %g %g\n", LABEL, a[1], b[1], c[1]);
}
