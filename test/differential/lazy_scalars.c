// A scalar that a loop seldom looks at is seldom copied, and is current wherever it is looked at.
// max-copies: 29
#include <assert.h>
#include <math.h>

#include "testing.h"

#define LOG(value)                                                                                                     \
  do {                                                                                                                 \
    printf(#value " is %a\n", value);                                                                                  \
  } while (0)

enum { N = 40, SWEEPS = 60 };

static void raise_to(float *most, float value) { *most = fmaxf(*most, value); }

static float converge(float *u, float *v, float tolerance) {
  float change = -1;
#pragma systole
  for (int it = 0; it < SWEEPS; ++it) {
    change = 0;
    if (it % 20 == 0)
      printf("sweep %d\n", it);
    for (int i = 1; i < N - 1; ++i) {
      v[i] = 0.25F * (u[i - 1] + u[i + 1]) + 0.5F * u[i];
      raise_to(&change, fabsf(v[i] - u[i]));
    }
    float *old = u;
    u = v, v = old;
    if (it % 20 == 5)
      LOG(change);
    if (it == 7)
      assert(change > 0);
    if (it % 20 == 9 && change < tolerance)
      return -change;
  }
  return change;
}

// The variables end with each iteration. The first is part of an address, and another region reads the second.
static void flatten(float *u) {
#pragma systole
  for (int it = 0; it < SWEEPS; ++it) {
    int at;
    if (it == 0)
      puts("flattening");
    float most = 0;
    at = 0;
    for (int i = 0; i < N; ++i) {
      u[i] = u[i] > 0.5F ? u[i] - 0.3F : u[i] + 0.07F;
      if (u[i] > most)
        most = u[i], at = i;
    }
    if (it % 30 == 3)
      printf("%a\n", u[at]);
    if (it % 30 == 4) {
      puts("scaling");
      for (int i = 0; i < N; ++i)
        u[i] /= most;
    }
  }
}

int main(void) {
  float *u = random_floats(N), *v = random_floats(N);
  printf("%a\n", converge(u, v, 1));
  printf("%a\n", converge(u, v, 0));
  flatten(u);
  REPORT(u, N), REPORT(v, N);
}
