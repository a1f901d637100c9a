// A call that is out of sight moves no array whose address has stayed in the function, and every other.
// max-copies: 36
#include "testing.h"

enum { N = 300 };

static float *remembered;
// Under another name, as if they were in another file.
int tick(void) __asm__("ticking");
void keep(float *u) __asm__("keeping");
int ticking(void) { return remembered ? (int)(remembered[5] *= 2) : 1; }
void keeping(float *u) { remembered = u; }

static void fill(float *u) {
  for (int i = 0; i < N; ++i)
    u[i] = i % 7;
}

static void private_arrays(void) {
  float *u = malloc(N * sizeof *u), *v = calloc(N, sizeof *v);
  int ticks = 0;
  fill(u);
#pragma systole
  for (int t = 0; t < 30; ++t) {
    for (int i = 1; i < N - 1; ++i)
      v[i] = u[i - 1] - 0.5f * u[i + 1];
    float *old = u;
    u = v, v = old;
    ticks += tick();
  }
  keep(u), keep(NULL);
  printf("%d\n", ticks), REPORT(u, N), REPORT(v, N);
}

static void leaked_by_a_callee(float *u) { keep(u + 1); }

static void leaked(int how) {
  float *u = malloc(N * sizeof *u);
  fill(u);
  const float *alias = &u[2];
  if (how == 0)
    leaked_by_a_callee(u);
  else
    remembered = (float *)alias;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < N; ++i)
      u[i] += 1;
    printf("%d\n", tick());
  }
  keep(NULL);
  REPORT(u, N);
}

static void leaked_as_a_value(void) {
  float *u = calloc(N, sizeof *u);
  keep(({
    u[5] = 3;
    u;
  }));
#pragma systole
  for (int t = 0; t < 2; ++t) {
    for (int i = 0; i < N; ++i)
      u[i] += 1;
    printf("%d\n", tick());
  }
  keep(NULL);
  REPORT(u, N);
}

int main(void) { private_arrays(), leaked(0), leaked(1), leaked_as_a_value(); }
