// PolyBench's spelling: scop markers, C arrays of a fixed size as parameters and as globals.
// mapping: systolic
#include "testing.h"

#define NI 37
#define NJ 150
#define DATA_TYPE double

static DATA_TYPE A[NI][NJ], B[NI][NJ];

static void kernel_conv2d(int ni, int nj, DATA_TYPE in[NI][NJ], DATA_TYPE out[NI][NJ]) {
  int i, j;
#pragma scop
  for (i = 1; i < ni - 1; ++i)
    for (j = 1; j < nj - 1; ++j)
      out[i][j] = 0.2 * in[i - 1][j - 1] + 0.5 * in[i - 1][j] + -0.8 * in[i - 1][j + 1] + -0.3 * in[i][j - 1] +
                  0.6 * in[i][j] + 0.7 * in[i + 1][j] + 0.1 * in[i + 1][j + 1];
#pragma endscop
}

static void there_and_back(void) {
  int i, j;
#pragma scop
  for (i = 1; i < NI - 1; i++)
    for (j = 1; j < NJ - 1; j++)
      B[i][j] = 0.2 * (A[i][j] + A[i][j - 1] + A[i][1 + j] + A[1 + i][j] + A[i - 1][j]);
  for (i = 1; i < NI - 1; i++)
    for (j = 1; j < NJ - 1; j++)
      A[i][j] = 0.2 * (B[i][j] + B[i][j - 1] + B[i][1 + j] + B[1 + i][j] + B[i - 1][j]);
#pragma endscop
}

int main(void) {
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++)
      A[i][j] = next_random() / 1e6;
  kernel_conv2d(NI - 5, NJ - 11, A, B);
  print_digest("B", B, sizeof B);
  there_and_back();
  print_digest("A", A, sizeof A);
  print_digest("B", B, sizeof B);
}
