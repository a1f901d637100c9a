// Host code that visibly touches a resident array gets a warning, which is never an error. The host file is clean C.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: systole %s -- -Wall -Werror 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: gcc -std=c99 -Wall -Wextra -Wshadow -Wpedantic -Werror -I%{runtime}/include -c data_warnings.systole.c
#include <string.h>

struct State {
  float *u, *v;
};
void sweep(const float *in, float *out, int n);

float careless(struct State *s, const float *weights, float *copy, int n) {
  float sum = 0;
#pragma systole data(s->u[0 : n], s->v[0 : n], weights[0 : 3])
  for (int t = 0; t < n; ++t) {
    sweep(s->u, s->v, n);
    // CHECK: :[[@LINE+2]]:12: warning: 's->u' is resident on the GPU, so the host may read an old value here
    // CHECK: :[[@LINE-4]]:22: note: {{.*}}update host
    sum += s->u[t] * weights[0];
    // CHECK: :[[@LINE+1]]:12: warning: 's->v' is resident on the GPU, so regions will not see what the host writes
    memcpy(s->v + 1, copy, sizeof *s->v);
  }
  return sum + s->u[0];
}

float careful(float *u, float *v, int n) {
  float sum = 0;
#pragma systole data(u[0 : n], in : v[0 : n])
  for (int t = 0; t < n; ++t) {
    sweep(v, u, n);
#pragma systole update host(u[t : 1])
    sum += u[t]++ + v[t];
#pragma systole update device(u[t : 1])
  }
  return sum;
}
