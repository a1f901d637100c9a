// RUN: systole --explain %s 2>&1 | FileCheck %s --implicit-check-not=warning:
#include <vector>

void smooth(std::vector<float> &u, int n, int steps) {
  std::vector<float> old;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    // CHECK: [[@LINE+1]]:5: warning: this may resize a vector, so the host does it, and its elements are copied
    old = u;
    for (int i = 1; i < n - 1; ++i)
      u[i] = old[i - 1] + old[i + 1];
  }
}
