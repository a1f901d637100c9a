// Heat spreads through an insulated plate that is shared among MPI ranks, each with a slab of rows on its GPU.
//
//   mpirun -n RANKS mpi_heat OUTPUT [SIDE [STEPS]]     writes the temperatures as a PFM picture
//
// A pass takes kDepth steps, so a cell needs the cells up to kDepth rows away. In each pass, a rank advances its slab
// as if it had no neighbours while the halos travel. That spoils the kDepth rows next to each neighbour, which it then
// computes again in a small strip that has the halo.
#include <mpi.h>
#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kDepth = 4; // as in the steps clause

/// Rows of the plate, and room for the next step's.
struct Grid {
  Grid(int height, int width) : height(height), width(width), cells(height * width), now(cells), next(cells) {}
  float *row(int y) { return &now[y * width]; }

  int height, width, cells;
  std::vector<float> now, next;
};

void advance(Grid &grid, int steps) {
  const int height = grid.height, width = grid.width;
  float *now = grid.now.data(), *next = grid.next.data();
#pragma systole fp(strict) steps(4) scratch(next)
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x) {
        const float north = now[std::max(y - 1, 0) * width + x], south = now[std::min(y + 1, height - 1) * width + x];
        const float west = now[y * width + std::max(x - 1, 0)], east = now[y * width + std::min(x + 1, width - 1)];
        next[y * width + x] = 0.2F * (north + west + now[y * width + x] + east + south);
      }
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x)
        now[y * width + x] = next[y * width + x];
  }
}

void copyCells(const float *from, float *to, int count) {
#pragma systole mapping(parallel)
  for (int i = 0; i < count; ++i)
    to[i] = from[i];
}

/// Where the slab meets a neighbour's. The strip's three bands are the halo, the slab's edge, and the rows behind it.
class Seam {
public:
  enum Side { Above, Below };

  Seam(Grid &slab, Grid &strip, Side side, int neighbour)
      : slab_(slab), strip_(strip), neighbour_(neighbour), band_(kDepth * slab.width),
        edge_(side == Above ? 0 : slab.height - kDepth), behind_(side == Above ? kDepth : edge_ - kDepth),
        halo_(side == Above ? 0 : 2 * kDepth), outgoing_(band_) {}

  /// Before the slab advances.
  void startExchange() {
    float *edge = slab_.row(edge_);
#pragma systole update host(edge[0 : band_])
    std::copy_n(edge, band_, outgoing_.begin());
    MPI_Irecv(strip_.row(halo_), band_, MPI_FLOAT, neighbour_, 0, MPI_COMM_WORLD, &requests_[0]);
    MPI_Isend(outgoing_.data(), band_, MPI_FLOAT, neighbour_, 0, MPI_COMM_WORLD, &requests_[1]);
    copyCells(edge, strip_.row(kDepth), band_);
    copyCells(slab_.row(behind_), strip_.row(2 * kDepth - halo_), band_);
  }

  void finishExchange() { MPI_Waitall(2, requests_, MPI_STATUSES_IGNORE); }

  /// After the slab has advanced.
  void repairEdge(int steps) {
#pragma systole update device(strip_.now[halo_ * strip_.width : band_])
    advance(strip_, steps);
    copyCells(strip_.row(kDepth), slab_.row(edge_), band_);
  }

private:
  Grid &slab_, &strip_;
  int neighbour_, band_; // a rank, and the cells in kDepth rows
  int edge_, behind_;    // rows of the slab
  int halo_;             // a row of the strip
  std::vector<float> outgoing_;
  MPI_Request requests_[2] = {};
};

void diffuse(Grid &slab, int steps, int rank, int ranks) {
  Grid above(3 * kDepth, slab.width), below(3 * kDepth, slab.width);
  std::vector<Seam> seams;
  if (rank > 0)
    seams.emplace_back(slab, above, Seam::Above, rank - 1);
  if (rank + 1 < ranks)
    seams.emplace_back(slab, below, Seam::Below, rank + 1);

#pragma systole data(slab.now) data(scratch : slab.next, above.now, above.next, below.now, below.next)
  for (int done = 0; done < steps; done += kDepth) {
    const int depth = std::min(kDepth, steps - done);
    for (Seam &seam : seams)
      seam.startExchange();
    advance(slab, depth); // returns once launched, since its arrays are resident
    for (Seam &seam : seams)
      seam.finishExchange();
    for (Seam &seam : seams)
      seam.repairEdge(depth);
  }
}

/// A hot ring on a plate that warms from one corner to the other.
float startingHeat(int y, int x, int side) {
  const double radius = std::hypot(x - side / 2, y - side / 2) / side;
  return radius > 0.2 && radius < 0.3 ? 1.0F : float(x + 2 * y) / float(6 * side);
}

/// The ranks of each machine share its GPUs out.
void chooseGpu() {
#ifdef SYSTOLE_ENABLED
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0, gpus = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || cudaSetDevice(rank % gpus) != cudaSuccess)
    throw std::runtime_error("there is no usable GPU; build for the emulator to run without one");
#endif
}

void writePlate(const std::vector<float> &plate, int side, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file << "Pf\n" << side << ' ' << side << "\n-1\n";
  if (!file.write(reinterpret_cast<const char *>(plate.data()), std::streamsize(plate.size() * sizeof(float))).flush())
    throw std::runtime_error("cannot write " + path);
}

void run(int argc, char **argv, int rank, int ranks) {
  const int side = argc > 2 ? std::stoi(argv[2]) : 256, steps = argc > 3 ? std::stoi(argv[3]) : 100;
  if (argc < 2 || argc > 4 || side < 2 * kDepth * ranks || side > 32000 || steps < 0)
    throw std::runtime_error("usage: mpi_heat OUTPUT [SIDE [STEPS]], with a side from " +
                             std::to_string(2 * kDepth * ranks) + " to 32000");
  chooseGpu();

  std::vector<int> starts, counts;
  for (int r = 0; r < ranks; ++r) {
    starts.push_back(r * side / ranks * side);
    counts.push_back((r + 1) * side / ranks * side - starts[r]);
  }
  Grid slab(counts[rank] / side, side);
  for (int y = 0; y < slab.height; ++y)
    for (int x = 0; x < side; ++x)
      slab.row(y)[x] = startingHeat(starts[rank] / side + y, x, side);

  diffuse(slab, steps, rank, ranks);

  std::vector<float> plate(rank == 0 ? side * side : 0);
  MPI_Gatherv(slab.now.data(), slab.cells, MPI_FLOAT, plate.data(), counts.data(), starts.data(), MPI_FLOAT, 0,
              MPI_COMM_WORLD);
  if (rank == 0)
    writePlate(plate, side, argv[1]);
}

} // namespace

int main(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    run(argc, argv, rank, ranks);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "mpi_heat: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
