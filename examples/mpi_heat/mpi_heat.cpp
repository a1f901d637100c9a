// Heat spreads over a torus that is shared among MPI ranks, each with its part on its GPU.
//
//   mpirun -n RANKS mpi_heat OUTPUT [SIDE [STEPS]]     writes the temperatures as a PFM picture
//
// The loop exchanges one layer of ghost cells in every step. Systole keeps deeper halos, so that the steps merge.
#include <systole/grid.h>

#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void diffuse(const systole_grid &grid, std::vector<float> &now, int steps) {
  const int h = grid.count[0] + 2, w = grid.count[1] + 2;
  std::vector<float> next = now;
#pragma systole fp(strict)
  for (int t = 0; t < steps; ++t) {
    systole_grid_exchange(&grid, now.data());
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        next[i] = 0.2F * (now[i - w] + now[i - 1] + now[i] + now[i + 1] + now[i + w]);
      }
    now.swap(next);
  }
}

/// A hot ring on a plate that warms from one corner to the other.
float startingHeat(int y, int x, int side) {
  const double radius = std::hypot(x - side / 2, y - side / 2) / side;
  return radius > 0.2 && radius < 0.3 ? 1.0F : float(x + 2 * y) / float(6 * side);
}

void writePlate(const std::vector<float> &plate, int side, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file << "Pf\n" << side << ' ' << side << "\n-1\n";
  if (!file.write(reinterpret_cast<const char *>(plate.data()), std::streamsize(plate.size() * sizeof(float))).flush())
    throw std::runtime_error("cannot write " + path);
}

void run(int argc, char **argv) {
  const int side = argc > 2 ? std::stoi(argv[2]) : 256, steps = argc > 3 ? std::stoi(argv[3]) : 100;
  if (argc < 2 || argc > 4 || side < 1 || side > 16384 || steps < 0)
    throw std::runtime_error("usage: mpi_heat OUTPUT [SIDE [STEPS]], with a side up to 16384");
  const int size[] = {side, side}, periodic[] = {1, 1};
  systole_grid_choose_gpu(MPI_COMM_WORLD);
  systole_grid grid = systole_grid_split(MPI_COMM_WORLD, 2, size, 1, periodic, nullptr);

  std::vector<float> part(systole_grid_cells(&grid)), plate(grid.rank == 0 ? side * side : 0);
  for (int y = 0; y < grid.count[0]; ++y)
    for (int x = 0; x < grid.count[1]; ++x)
      part[(y + 1) * (grid.count[1] + 2) + x + 1] = startingHeat(grid.first[0] + y, grid.first[1] + x, side);
  diffuse(grid, part, steps);

  systole_grid_gather(&grid, part.data(), plate.data());
  if (grid.rank == 0)
    writePlate(plate, side, argv[1]);
  systole_grid_free(&grid);
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  try {
    run(argc, argv);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "mpi_heat: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
