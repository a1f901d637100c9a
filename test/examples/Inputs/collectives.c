// A loop that ends on MPI's own reduction.
#include <systole/grid.h>

#include <math.h>
#include <stdio.h>

enum { N = 600 };
static double u[N], v[N];

static void largest(void *in, void *out, int *count, MPI_Datatype *type) {
  (void)count, (void)type;
  *(double *)out = fmax(*(double *)in, *(double *)out);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, sweeps = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op own;
  MPI_Op_create(largest, 1, &own);
  for (int i = 0; i < N; ++i)
    u[i] = i * (rank + 3) % 17;
  double change = 1;
#pragma systole
  while (change > 0.2) {
    double mine = 0;
    for (int i = 1; i < N - 1; ++i) {
      v[i] = 0.25 * (u[i - 1] + u[i + 1]) + 0.5 * u[i];
      mine = fmax(mine, fabs(v[i] - u[i]));
    }
    for (int i = 1; i < N - 1; ++i)
      u[i] = v[i];
    REDUCE;
    ++sweeps;
  }
  if (rank == 0)
    printf("%d %a %a\n", sweeps, change, u[N / 2]);
  MPI_Op_free(&own);
  MPI_Finalize();
}
