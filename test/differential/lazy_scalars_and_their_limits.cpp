// No way of reaching a scalar that a region left on the GPU finds a stale value.
// max-fallbacks: 1
#include <algorithm>

#include "testing.h"

template <class T> static void thrown(T *u, int n) {
  T most = 0;
  try {
#pragma systole
    for (int it = 0;; ++it) {
      most = 0;
      for (int i = 0; i < n; ++i)
        u[i] += 1, most = std::max(most, u[i]);
      if (it == 1)
        printf("%a\n", std::max(most, T(0)));
      if (it == 3)
        throw it;
    }
  } catch (int) {
    printf("%a\n", most);
  }
}

static const int *addressOf(const int &value) { return &value; }

static void underOtherNames(int *u, int n) {
  int pointed = 0, captured = 0, chosen = 0, other = 0;
  const int *pointer = addressOf(pointed), &reference = n > 0 ? (chosen = 1) : other;
  const auto show = [&] { printf("%d\n", captured); };
#pragma systole
  for (int it = 0; it < 2; ++it) {
    for (int i = 0; i < n; ++i)
      pointed += ++u[i];
    printf("%d\n", *pointer);
    for (int i = 0; i < n; ++i)
      captured += ++u[i];
    show();
    chosen = 0;
    for (int i = 0; i < n; ++i)
      chosen += ++u[i];
    printf("%d\n", reference);
  }
}

// The second region adds to the first one's total. It falls back in the last iteration, where its arrays overlap.
static void acrossRegions(int *u, int *v, int n) {
  int total = 0, least = 0;
#pragma systole
  for (int it = 0; it < 3; ++it) {
    total = 0, least = 1000;
    for (int i = 0; i < n; ++i)
      total += u[i], least = std::min(least, u[i]);
    printf("step %d\n", it);
    int *out = it == 2 ? u + 1 : v;
    puts("shifting");
    for (int i = 0; i < n - 1; ++i)
      out[i] = u[i] + 1, total += u[i];
    if (it == 0)
      printf("%d\n", total++);
  }
  printf("%d %d\n", total, least);
}

int main() {
  const int n = 40;
  float *a = random_floats(n);
  double *b = random_doubles(n);
  int *u = random_ints(n, 100), *v = random_ints(n, 100);
  thrown(a, n), thrown(b, n);
  underOtherNames(u, n);
  acrossRegions(u, v, n);
  REPORT(a, n), REPORT(b, n), REPORT(u, n), REPORT(v, n);
}
