// A scalar that only regions use, each setting it anew, never comes back to the host.
// max-copies: 4
#include <algorithm>

#include "testing.h"

int main() {
  int n = 300;
  float *u = random_floats(n), largest;
#pragma systole
  for (int t = 0; t < 5; ++t) {
    largest = 0;
    for (int i = 0; i < n; ++i)
      largest = std::max(largest, u[i]);
    const float half = largest / 2;
    for (int i = 0; i < n; ++i)
      u[i] += half;
    printf("step %d\n", t);
  }
#pragma systole
  {
    largest = 0;
    for (int i = 0; i < n; ++i)
      largest = std::max(largest, u[i]);
    for (int i = 0; i < n; ++i)
      u[i] /= largest;
  }
  REPORT(u, n);
}
