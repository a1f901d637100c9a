// Ways to write a loop over <systole/grid.h> whose steps merge. With an argument, each rank has weights of its own.
#include <systole/grid.h>

#include <stdio.h>

enum { STEPS = 30 };

static void with_tables(const systole_grid *grid, float *u, float *v, const float *weights, const float *pulse) {
  const int w = grid->count[1] + 2;
#pragma systole
  for (int t = 0; t < STEPS; ++t) {
    systole_grid_exchange(grid, u);
    for (int y = 1; y <= grid->count[0]; ++y)
      for (int x = 1; x <= grid->count[1]; ++x)
        v[y * w + x] = weights[0] * u[(y - 1) * w + x] + weights[1] * u[(y + 1) * w + x + 1] + pulse[t];
    float *old = u;
    u = v, v = old;
  }
}

static void with_array_types(const systole_grid *grid, int d, int h, int w, float (*u)[h][w], float (*v)[h][w]) {
#pragma systole
  for (int t = 0; t < STEPS; ++t) {
    systole_grid_exchange(grid, &u[0][0][0]);
    for (int z = 1; z < d - 1; ++z)
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[z][y][x] = 0.3f * (u[z - 1][y][x] + u[z + 1][y + 1][x] + u[z][y][x - 1]);
    float (*old)[h][w] = u;
    u = v, v = old;
  }
}

// The host changes a weight in each step, so none waits, and deep halos would be in vain.
static void interrupted(const systole_grid *grid, float *u, float *v, float *weights, int h, int w) {
#pragma systole
  for (int t = 0; t < STEPS; ++t) {
    weights[0] = (float)(rand() % 8) / 16;
    systole_grid_exchange(grid, u);
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = weights[0] * u[(y - 1) * w + x] + 0.5f * u[(y + 1) * w + x];
    float *old = u;
    u = v, v = old;
  }
}

static float *filled(const systole_grid *grid) {
  float *cells = malloc(systole_grid_cells(grid) * sizeof *cells);
  for (size_t i = 0; i < systole_grid_cells(grid); ++i)
    cells[i] = (float)((i * 7 + (size_t)grid->rank) % 23);
  return cells;
}

static void report(const systole_grid *grid, float *cells) {
  unsigned digest = 0;
  for (size_t i = 0; i < systole_grid_cells(grid) * sizeof *cells; ++i)
    digest = digest * 31 + ((const unsigned char *)cells)[i];
  const double all = systole_grid_reduce(grid, digest, SYSTOLE_SUM);
  if (grid->rank == 0)
    printf("%.0f\n", all);
  free(cells);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int size[] = {70, 9, 6}, periodic[] = {1, 0, 0}, ranks[] = {0, 1, 1};
  systole_grid plate = systole_grid_split(MPI_COMM_WORLD, 2, size, 1, periodic, ranks);
  float weights[] = {0.5f, argc > 1 ? 0.25f * (float)plate.rank : 0.4f}, pulse[STEPS];
  for (int t = 0; t < STEPS; ++t)
    pulse[t] = (float)(t % 4);
  float *u = filled(&plate), *v = filled(&plate);
  with_tables(&plate, u, v, weights, pulse);
  interrupted(&plate, u, v, weights, plate.count[0] + 2, plate.count[1] + 2);
  report(&plate, u), report(&plate, v);

  systole_grid box = systole_grid_split(MPI_COMM_WORLD, 3, size, 1, periodic, ranks);
  u = filled(&box), v = filled(&box);
  with_array_types(&box, box.count[0] + 2, box.count[1] + 2, box.count[2] + 2, (void *)u, (void *)v);
  report(&box, u), report(&box, v);
  systole_grid_free(&plate), systole_grid_free(&box);
  MPI_Finalize();
}
