// What an exchange costs: a loop on a torus whose one rank trades with itself through MPI, beside the same loop with
// its ghost cells copied. Both print the same digest.
#include "../programs/program.h"

#include <systole/grid.h>

static void sweep(const float *u, float *v, int w) {
  for (int y = 1; y < w - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      v[i] = u[i] + 0.2F * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w] - 4 * u[i]);
    }
}

static void withMpi(const systole_grid &grid, float *u, float *v, int w, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    systole_grid_exchange(&grid, u);
    sweep(u, v, w);
    std::swap(u, v);
  }
}

static void alone(float *u, float *v, int w, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int x = 0; x < w; ++x) {
      u[x] = u[(w - 2) * w + x];
      u[(w - 1) * w + x] = u[w + x];
    }
    for (int y = 0; y < w; ++y) {
      u[y * w] = u[y * w + w - 2];
      u[y * w + w - 1] = u[y * w + 1];
    }
    sweep(u, v, w);
    std::swap(u, v);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int side = sized(8192, 80), steps = sized(1000, 20), size[] = {side, side}, periodic[] = {1, 1};
  systole_grid grid = systole_grid_split(MPI_COMM_SELF, 2, size, 1, periodic, nullptr);
  const size_t cells = systole_grid_cells(&grid);
  std::vector<float> start(cells);
  for (const bool usesMpi : {true, false}) {
    float *u = field<float>(cells), *v = field<float>(cells);
    if (usesMpi)
      transfer(start.data(), u, cells * sizeof *u);
    transfer(u, start.data(), cells * sizeof *u);
    measure(usesMpi ? "with-mpi" : "alone", 1.0 * side * side * steps,
            [&] { usesMpi ? withMpi(grid, u, v, side + 2, steps) : alone(u, v, side + 2, steps); });
  }
  systole_grid_free(&grid);
  MPI_Finalize();
}
