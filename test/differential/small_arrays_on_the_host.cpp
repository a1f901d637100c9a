// Host statements that loop over a small array move that array at most, and take no launch.
// max-launches: 12
// max-copies: 12
#include "testing.h"

namespace {

constexpr int kCells = 3000;

void step(const float *u, float *v, int n, int t) {
  int flags[8];
  for (int &flag : flags)
    flag = 0;
  flags[t % 8] = 1;
  int set = 0;
  for (int i = 0; i < 8; ++i)
    set += i * flags[i];
  for (const int flag : flags)
    printf("%d", flag);
  for (int i = 1; i < n - 1; ++i)
    v[i] = 0.5F * (u[i - 1] + u[i + 1]) + static_cast<float>(set);
}

} // namespace

int main() {
  static float u[kCells], v[kCells], probes[100];
  for (float &cell : u)
    cell = static_cast<float>(next_random() % 64);
  const volatile int size = kCells;
  const int n = size;
#pragma systole
  for (int t = 0; t < 4; ++t) {
    step(u, v, n, t);
    step(v, u, n, t);
    for (int i = 0; i < 100; ++i)
      probes[i] = u[i * 7];
    for (int i = 0; i < 3; ++i)
      printf(" %a\n", probes[i * 30]);
  }
  print_digest("u", u, sizeof u);
}
