// Times a fixed number of a solver's iterations, and holds its solution on a small cube against the CPU's.
#include "../loops/solvers.h"
#include "kernels.h"
#include "measure.h"

#include <algorithm>
#include <cmath>

namespace {

/// A random right-hand side, and the random shadow vectors that IDR wants.
class Problem {
public:
  Problem(int side, bool isIdr)
      : side_(side), isIdr_(isIdr), x_(cells()), r_(cells()), work_(cells() * (isIdr ? kIdrVectors : kCgVectors)) {}

  size_t cells() const { return size_t{1} * side_ * side_ * side_; }
  double wind() const { return isIdr_ ? 0.3 : 0; }

  void reset() {
    fillRandom(r_, 1), fillRandom(work_, 2);
    const size_t random = isIdr_ ? kShadows * cells() : 0;
    check(cudaMemset(work_.data() + random, 0, (work_.size() - random) * sizeof(double)));
    check(cudaMemset(x_.data(), 0, cells() * sizeof(double)));
  }

  int solve(Solver *solver, double tolerance, int iterations) const {
    return solver(x_.data(), r_.data(), work_.data(), side_, wind(), tolerance, iterations);
  }

  /// The cells of the solution that are not the CPU's. All are, if it takes a fifth more iterations.
  size_t countWrong(Solver *solver, Solver *original) {
    constexpr double kTolerance = 1e-8;
    constexpr int kMostIterations = 1000;
    reset();
    std::vector<double> expected = x_.read(0, cells()), r = r_.read(0, cells()), work = work_.read(0, work_.size());
    const int needed = original(expected.data(), r.data(), work.data(), side_, wind(), kTolerance, kMostIterations);
    const int taken = solve(solver, kTolerance, kMostIterations);
    std::fprintf(stderr, "%d iterations, against the CPU's %d\n", taken, needed);
    const std::vector<double> got = x_.read(0, cells());
    size_t wrong = 0;
    for (size_t i = 0; i < cells(); ++i)
      wrong += 5 * taken > 6 * needed || !(std::abs(got[i] - expected[i]) < 1e-5);
    return wrong;
  }

  double secondsOf(Solver *solver, int iterations) {
    std::vector<double> seconds;
    for (int call = 0; call < 3; ++call)
      reset(), seconds.push_back(medianSecondsOf(1, [&] { solve(solver, 0, iterations); }));
    std::ranges::sort(seconds);
    return seconds[1];
  }

private:
  int side_;
  bool isIdr_;
  Buffer<double> x_, r_, work_;
};

} // namespace

void measure(const Benchmark &benchmark, const Builds<Krylov> &builds, const Options &options) {
  constexpr int kSmallSide = 40;
  const bool isIdr = benchmark.name.starts_with("idr");
  Problem small(kSmallSide, isIdr), full(benchmark.shape[0], isIdr);
  for (const Variant<Krylov> &variant : chosenVariants(builds, options)) {
    if (options.once) {
      full.reset(), full.solve(variant.loop.run, 0, 1);
      continue;
    }
    const size_t wrong = small.countWrong(variant.loop.run, builds.original.run);
    printResult(benchmark, variant.name, full.secondsOf(variant.loop.run, benchmark.steps), wrong, 0);
  }
#ifdef HAVE_CUBLAS
  if (Solver *peer = isIdr ? cublasIdr : cublasCg; options.peers && !options.once) {
    if (small.countWrong(peer, builds.original.run) > 0)
      throw std::runtime_error("the solver built on cuBLAS does not converge as the CPU's does");
    printPeer(benchmark, "cublas",
              static_cast<double>(full.cells()) * benchmark.steps / full.secondsOf(peer, benchmark.steps));
  }
#endif
}
