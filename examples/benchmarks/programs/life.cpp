// Life on bytes, made periodic by copying the opposite edges into ghost cells before each step.
#include "program.h"

void life(uint8_t *grid, uint8_t *next, int n, int steps) {
  const int p = n + 2;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y <= n; ++y)
      grid[y * p] = grid[y * p + n], grid[y * p + n + 1] = grid[y * p + 1];
    for (int x = 0; x < p; ++x)
      grid[x] = grid[n * p + x], grid[(n + 1) * p + x] = grid[p + x];
    for (int y = 1; y <= n; ++y)
      for (int x = 1; x <= n; ++x) {
        const int i = y * p + x;
        const int around = grid[i - p - 1] + grid[i - p] + grid[i - p + 1] + grid[i - 1] + grid[i + 1] +
                           grid[i + p - 1] + grid[i + p] + grid[i + p + 1];
        next[i] = around == 3 || (around == 2 && grid[i]);
      }
    std::swap(grid, next);
  }
}

int main() {
  const int n = sized(8192, 150), steps = sized(200, 19);
  uint8_t *grid = field<uint8_t>((n + 2) * (n + 2), 0, 1.5), *next = field<uint8_t>((n + 2) * (n + 2), 0, 1.5);
  measure("life", double(n) * n * steps, [&] { life(grid, next, n, steps); });
}
