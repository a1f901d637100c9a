// Solves for a point source in a cube: Poisson's equation by conjugate gradients, and convection-diffusion by IDR(4).
//
//   solvers [SIDE]
#include "solvers.h"
#include "vectors.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

static void solve(const char *name, Solver *solver, int vectors, int randomVectors, int side, double wind) {
  constexpr double kTolerance = 1e-8;
  constexpr int kMostIterations = 5000;
  const auto cells = static_cast<size_t>(side) * side * side;
  std::vector<double> source(cells), x(cells), work(vectors * cells);
  source[cells / 2 + side / 3] = 1;
  std::mt19937 bits(side);
  std::generate_n(work.begin(), randomVectors * cells, [&] { return static_cast<double>(bits()) / 0x1p32 - 0.5; });

  std::vector<double> residual = source;
  const int iterations = solver(x.data(), residual.data(), work.data(), side, wind, kTolerance, kMostIterations);
  apply(wind, x.data(), residual.data(), side);
  add(-1, source.data(), residual.data(), side);
  std::printf("%s: %d iterations, peak %.6f, residual %.1e\n", name, iterations, std::ranges::max(x),
              std::sqrt(dot(residual.data(), residual.data(), side)));
}

int main(int argc, char **argv) try {
  const int side = argc > 1 ? std::stoi(argv[1]) : 16;
  if (argc > 2 || side < 4 || side > 1024)
    throw std::runtime_error("usage: solvers [SIDE], with a side from 4 to 1024");
  solve("CG", cg, kCgVectors, 0, side, 0);
  solve("IDR(4)", idr, kIdrVectors, kShadows, side, 0.3);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "solvers: %s\n", error.what());
  return 1;
}
