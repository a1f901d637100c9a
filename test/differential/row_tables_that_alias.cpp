// Rows that are one another, or another array, or of several lengths, send the call to the host.
// max-fallbacks: 4
#include "testing.h"

#include <vector>

static void shift(int **to, int **from, const int *add, int h, int w) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w; ++x)
      to[y][x] += from[y][x - 1] + add[x];
}

static void count(std::vector<std::vector<int>> &rows) {
#pragma systole
  for (size_t y = 0; y < rows.size(); ++y)
    for (size_t x = 0; x < rows[y].size(); ++x)
      rows[y][x] = x + y;
}

int main() {
  constexpr int kWidth = 40;
  int *block = random_ints(12 * kWidth, 100);
  const auto row = [&](int number) { return block + number * kWidth; };
  int *uneven[] = {row(0), row(3), row(1)}, *twice[] = {row(5), row(7), row(5)}, *others[] = {row(8), row(9), row(11)};
  shift(uneven, twice, row(10), 3, kWidth);
  shift(twice, uneven, row(10), 3, kWidth);
  shift(uneven, uneven, row(10), 3, kWidth);
  shift(uneven, others, row(3), 3, kWidth);
  REPORT(block, 12 * kWidth);
  std::vector<std::vector<int>> ragged = {{}, {1, 2}, {3}};
  count(ragged);
  printf("%d %d\n", ragged[1][1], ragged[2][0]);
}
