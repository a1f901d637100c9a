// Vectors that a loop with host statements makes, resizes or lets others point into.
#include "testing.h"

#include <algorithm>
#include <vector>

namespace {

constexpr int kWidth = 37;
using Grid = std::vector<std::vector<int>>;

void report(const std::vector<int> &row) { print_digest("row", row.data(), row.size() * sizeof(int)); }

void filledInEachStep(std::vector<int> &a) {
#pragma systole
  for (int t = 0; t < 4; ++t) {
    std::vector<int> shifted(kWidth, t);
    for (int i = 1; i < kWidth; ++i)
      shifted[i] += a[i - 1];
    printf("%d\n", t);
    for (int i = 0; i < kWidth; ++i)
      a[i] += shifted[i];
  }
}

void rowsComeAndGo(Grid &a) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int y = 0; y < 5; ++y)
      for (int x = 0; x < kWidth; ++x)
        a[y][x] += x * y;
    a.push_back(std::vector<int>(kWidth, t));
    a.erase(a.begin() + 2);
  }
}

void rowsByData(const Grid &in, Grid &out) {
#pragma systole
  for (int y = 0; y < 5; ++y)
    for (int x = 0; x < kWidth; ++x)
      out[y][x] = in[std::clamp(in[y][x] - 2 * x, 0, 4)][x];
}

struct Timer {
  ~Timer() { puts("done"); }
};

void timed(int *a) {
  const Timer timer;
  for (int i = 0; i < kWidth; ++i)
    a[i] += i;
}

int *watched;

} // namespace

// Under another name, as if it were in another file.
int peek() __asm__("peeking");
extern "C" int peeking() { return *watched; }

int main() {
  std::vector<int> a(kWidth, 1), b(kWidth);
  filledInEachStep(a);
  for (int &cell : b)
    watched = &cell;
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < kWidth; ++i)
      b[i] += t + i;
    printf("%d\n", peek());
  }
#pragma systole
  for (int t = 0; t < 3; ++t)
    timed(a.data());
  Grid grid(5, a), other = grid;
  rowsComeAndGo(grid);
  rowsByData(grid, other);
  std::ranges::for_each(other, report);
}
