#include <stdio.h>
#include <systole/runtime.h>

void twice(float *a, int n);

int main(void) {
  float a[2] = {1, 2};
  systole_set_stream(NULL);
  twice(a, 2);
  printf("%g %g\n", a[0], a[1]);
}
