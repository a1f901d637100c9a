// Lanes past an edge compute on whatever lies there. UBSan must not report what no cell of the loop does.
//
// RUN: systole-cc --emulate --mapping=systolic -fsanitize=undefined -fno-sanitize-recover=all %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 76 and 228
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { kRows = 6, kColumns = 21, kPitch = 300 };
int numbers[kRows * kPitch], sums[kRows * kPitch];
bool flags[kRows * kPitch];

int main(void) {
  memset(flags, 0xff, sizeof flags);
  for (int i = 0; i < kRows * kPitch; ++i)
    if (i % kPitch < kColumns)
      numbers[i] = 1, flags[i] = true;
    else
      numbers[i] = INT_MAX;

  int cells = 0, total = 0;
#pragma systole
  for (int y = 1; y < kRows - 1; ++y)
    for (int x = 1; x < kColumns - 1; ++x) {
      const int i = y * kPitch + x;
      sums[i] = numbers[i - 1] + numbers[i + kPitch + 1] + (flags[i - kPitch + 1] && flags[i - 1]);
    }
  for (int i = 0; i < kRows * kPitch; ++i)
    cells += sums[i] != 0, total += sums[i];
  printf("%d and %d\n", cells, total);
}
