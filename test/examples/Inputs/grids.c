// Random grids, whose every ghost cell must get the value of its place in the whole box, wherever the array is.
#include <systole/grid.h>

#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>
#endif

static int checked;

/// Ghost cells that another rank is to fill hold -1, unless `isExchanged`.
static void fill(const systole_grid *grid, const int *periodic, int *cells, int isExchanged, int added) {
  for (size_t i = 0; i < systole_grid_cells(grid); ++i) {
    int value = 0, isOwn = 1;
    size_t rest = i;
    for (int axis = grid->dimensions - 1; axis >= 0; --axis) {
      const int size = grid->size[axis], extent = grid->count[axis] + 2 * grid->ghosts;
      const int own = (int)(rest % extent) - grid->ghosts, at = grid->first[axis] + own;
      rest /= extent;
      value = 64 * value + (periodic[axis] ? (at % size + size) % size : at) + 8;
      isOwn &= (own >= 0 || grid->before[axis] == MPI_PROC_NULL) &&
               (own < grid->count[axis] || grid->after[axis] == MPI_PROC_NULL);
    }
    cells[i] = isOwn || isExchanged ? value + added : -1;
  }
}

static void expect(const systole_grid *grid, const int *periodic, const int *cells, int added, const char *where) {
  int *wanted = malloc(systole_grid_cells(grid) * sizeof *wanted);
  fill(grid, periodic, wanted, 1, added);
  systole_grid_require(grid->comm, memcmp(cells, wanted, systole_grid_cells(grid) * sizeof *wanted) == 0, where);
  free(wanted);
  ++checked;
}

static void both(const systole_grid *grid, int *a, int *b) {
  void *const arrays[] = {a, b};
  systole_grid_exchange_all(grid, arrays, 2, sizeof *a);
}

static int peek(const systole_grid *grid, int *a) {
  systole_grid_exchange(grid, a);
  return a[0];
}

static void try_grid(const systole_grid *grid, const int *periodic) {
  const int n = (int)systole_grid_cells(grid);
  int *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), corner = 0;
  fill(grid, periodic, a, 0, 0), fill(grid, periodic, b, 0, 5);
#pragma systole
  for (int t = 0; t < 2; ++t) {
    for (int i = 0; i < n; ++i)
      a[i] += 1, b[i] += 2;
    both(grid, a, b);
  }
  expect(grid, periodic, a, 2, "in a region"), expect(grid, periodic, b, 9, "the second of two arrays");

  fill(grid, periodic, a, 0, 0);
#pragma systole
  {
    for (int i = 0; i < n; ++i)
      a[i] += 1;
    corner = peek(grid, a);
  }
  expect(grid, periodic, a, 1, "beside a read");
  systole_grid_require(grid->comm, corner == a[0], "the host has read a stale ghost cell");

  fill(grid, periodic, a, 0, 0);
#pragma systole data(a[0 : n])
  systole_grid_exchange(grid, a);
  expect(grid, periodic, a, 0, "in a data scope");

#ifdef SYSTOLE_ENABLED
  int *device = NULL;
  fill(grid, periodic, a, 0, 0);
  cudaMalloc((void **)&device, n * sizeof *a);
  cudaMemcpy(device, a, n * sizeof *a, cudaMemcpyHostToDevice);
  systole_grid_exchange(grid, device);
  cudaMemcpy(a, device, n * sizeof *a, cudaMemcpyDeviceToHost);
  cudaFree(device);
#endif
  expect(grid, periodic, a, 0, "in device memory");
  free(a), free(b);
}

int main(int argc, char **argv) {
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (unsigned seed = 1, trial = 0; trial < 18; ++trial) {
    int size[3], periodic[3];
    const int slabs[3] = {0, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
      seed = seed * 1103515245 + 12345;
      size[axis] = ranks + (int)(seed >> 16) % 7;
      periodic[axis] = (int)(seed >> 28) % 2;
    }
    systole_grid grid = systole_grid_split(MPI_COMM_WORLD, (int)trial % 3 + 1, size, (int)trial / 6 * 2 + 1, periodic,
                                           trial % 2 ? slabs : NULL);
    try_grid(&grid, periodic);
    const double least = systole_grid_reduce(&grid, 3 - grid.rank, SYSTOLE_MIN),
                 sum = systole_grid_reduce(&grid, 0.5, SYSTOLE_SUM);
    if (trial == 17 && grid.rank == 0)
      printf("%d arrays, least %g, sum %g\n", checked, least + ranks, sum / ranks);
    systole_grid_free(&grid);
  }
  MPI_Finalize();
}
