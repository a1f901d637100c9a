/* The screened potential of two charges, in a box that is periodic along z and x and grounded along y. Jacobi sweeps
 * run until the largest change on any rank is small.
 *
 *   OMPI_CC=systole-cc mpicc -O2 mpi_poisson.c -o mpi_poisson -lm
 *   mpirun -n RANKS mpi_poisson [SIDE] */
#include <systole/grid.h>

#include <math.h>

static int solve(const systole_grid *grid, double *u, double *v, const double *charge) {
  const int d = grid->count[0] + 2, h = grid->count[1] + 2, w = grid->count[2] + 2;
  int sweeps = 0;
  double change = INFINITY;
#pragma systole fp(strict)
  while (change > 1e-3 || sweeps % 2 != 0) {
    systole_grid_exchange(grid, u);
    double own = 0;
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
          const int i = (z * h + y) * w + x;
          v[i] = (u[i - h * w] + u[i - w] + u[i - 1] + u[i + 1] + u[i + w] + u[i + h * w] + charge[i]) / 6.5;
          own = fmax(own, fabs(v[i] - u[i]));
        }
    double *old = u;
    u = v;
    v = old;
    change = systole_grid_reduce(grid, own, SYSTOLE_MAX);
    ++sweeps;
  }
  return sweeps;
}

static void place(const systole_grid *grid, double *charge, int at, double amount) {
  size_t i = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int own = at - grid->first[axis];
    if (own < 0 || own >= grid->count[axis])
      return;
    i = i * (grid->count[axis] + 2) + own + 1;
  }
  charge[i] = amount;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const long side = argc > 1 ? strtol(argv[1], NULL, 10) : 24;
  systole_grid_require(MPI_COMM_WORLD, side > 1 && side <= 512, "usage: mpi_poisson [SIDE], from 2 to 512");
  const int n = (int)side, size[] = {n, n, n}, periodic[] = {1, 0, 1};
  systole_grid_choose_gpu(MPI_COMM_WORLD);
  systole_grid grid = systole_grid_split(MPI_COMM_WORLD, 3, size, 1, periodic, NULL);

  const size_t cells = systole_grid_cells(&grid), all = (size_t)n * n * n;
  double *u = calloc(3 * cells + all, sizeof *u);
  systole_grid_require(grid.comm, u != NULL, "out of memory");
  double *v = u + cells, *charge = v + cells, *whole = charge + cells;
  place(&grid, charge, 0, 10);
  place(&grid, charge, n / 2, -7);
  const int sweeps = solve(&grid, u, v, charge);

  systole_grid_gather(&grid, u, whole);
  double energy = 0;
  for (size_t i = 0; i < all; ++i)
    energy += whole[i] * whole[i];
  if (grid.rank == 0)
    printf("%d sweeps; the squares of the potential sum to %.17g\n", sweeps, energy);
  free(u);
  systole_grid_free(&grid);
  MPI_Finalize();
}
