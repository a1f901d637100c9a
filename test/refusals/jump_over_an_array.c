// RUN: %{refused}
#include <stdio.h>

void reverse(float *u) {
#pragma systole
  for (int t = 0; t < 5; ++t) {
    if (t == 1)
      goto next;
    // CHECK: :[[@LINE+2]]:5: error: a jump skips this declaration
    // CHECK: :[[@LINE-2]]:7: note: the jump is here
    float copy[40];
    puts("reversing");
    for (int i = 0; i < 40; ++i)
      copy[i] = u[39 - i];
    printf("%g\n", copy[0]);
  next:;
  }
}
