// The markers of other polyhedral tools; there and back in one step; buffers chosen by parity.
// mapping: systolic
#include "testing.h"

enum { ROWS = 45, COLS = 301 };
static double P[ROWS][COLS], Q[ROWS][COLS], R[2][ROWS][COLS];

void there_and_back(int steps, int rows, int cols) {
  int t, i, j;
  double third;
#pragma scop
  third = 1.0 / 3;
  for (t = 1; t <= steps; t++) {
    for (i = 1; i < rows - 1; i++)
      for (j = 1; j < cols - 1; j++)
        Q[i][j] = third * (P[i][j] + P[i + 1][j - 1] + P[i - 1][j + 1]);
    for (i = 1; i < rows - 1; i++)
      for (j = 1; j < cols - 1; j++)
        P[i][j] = third * (Q[i][j] + Q[i + 1][j - 1] + Q[i - 1][j + 1]);
  }
#pragma endscop
}

void by_parity(int steps) {
#pragma scop
  for (int t = 0; t < steps; t++)
    for (int i = 2; i < ROWS - 2; i++)
      for (int j = 1; j < COLS - 1; j++)
        R[(t + 1) % 2][i][j] = (R[t % 2][i - 2][j] + 2 * R[t % 2][i][j + 1] + R[t % 2][i + 2][j - 1]) / 4.1;
#pragma endscop
}

int main(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLS; j++)
      P[i][j] = next_random(), Q[i][j] = next_random(), R[0][i][j] = next_random(), R[1][i][j] = next_random();
  there_and_back(13, ROWS - 3, COLS - 10);
  by_parity(21);
  print_digest("P", P, sizeof P), print_digest("Q", Q, sizeof Q), print_digest("R", R, sizeof R);
}
