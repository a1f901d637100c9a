// Times and checks scans, reductions and wavefronts.
#include "device.h"
#include "measure.h"

#include <cmath>
#include <random>

namespace {

/// Floats in [0, 1), or integers below 16.
template <class T> std::vector<T> randomValues(size_t count, unsigned seed) {
  std::minstd_rand bits(seed);
  std::vector<T> values(count);
  for (T &value : values)
    value = std::is_integral_v<T> ? T(bits() % 16) : T(static_cast<double>(bits()) / 0x1p31);
  return values;
}

/// A call's arrays on the device, and what the original loop makes of them on the host.
template <class T> class Trial {
public:
  Trial(const Recurrence<T> &original, int w, int h)
      : w_(w), h_(h), start_(randomValues<T>(size_t{1} * w * h, 2)), expected_(start_), in_(start_.size()),
        out_(start_.size()) {
    const std::vector<T> input = randomValues<T>(start_.size(), 1);
    check(cudaMemcpy(in_.data(), input.data(), input.size() * sizeof(T), cudaMemcpyHostToDevice));
    scalar_ = original.run(input.data(), expected_.data(), w, h);
  }

  const T *in() const { return in_.data(); }
  T *out() const { return out_.data(); }

  /// The number of values further from the host's than its own long sums explain. Integers must be equal.
  size_t countWrong(const Recurrence<T> &loop) const {
    constexpr double kTolerance = 512.0 * std::numeric_limits<T>::epsilon();
    const auto isWrong = [](double got, double expected) {
      return !(std::abs(got - expected) <= kTolerance * (1 + std::abs(expected)));
    };
    check(cudaMemcpy(out(), start_.data(), start_.size() * sizeof(T), cudaMemcpyHostToDevice));
    size_t wrong = isWrong(loop.run(in(), out(), w_, h_), scalar_);
    const std::vector<T> got = out_.read(0, out_.size());
    for (size_t i = 0; i < got.size(); ++i)
      wrong += isWrong(got[i], expected_[i]);
    return wrong;
  }

private:
  int w_, h_;
  std::vector<T> start_, expected_;
  Buffer<T> in_, out_;
  double scalar_;
};

} // namespace

template <class T>
void measure(const Benchmark &benchmark, const Builds<Recurrence<T>> &builds, const Options &options) {
  const int w = benchmark.shape[0], h = benchmark.shape[1];
  const bool isLong = benchmark.steps > 1 || options.once; // for the host, which then checks fewer rows
  const Trial<T> trial(builds.original, w, isLong ? 301 : h);
  const Trial<T> full({[](const T *, T *, int, int) { return 0.0; }}, w, isLong ? h : 1);
  const Trial<T> &timed = isLong ? full : trial;
  if (isLong)
    check(cudaMemcpy(full.out(), full.in(), sizeof(T) * w * h, cudaMemcpyDeviceToDevice));

  for (const auto &variant : chosenVariants(builds, options)) {
    const auto call = [&] { variant.loop.run(timed.in(), timed.out(), w, h); };
    if (options.once) {
      call();
      check(cudaDeviceSynchronize());
      continue;
    }
    const size_t wrong = trial.countWrong(variant.loop);
    printResult(benchmark, variant.name, isLong ? medianSecondsOf(3, call) : medianSeconds(call), wrong, 0);
  }
  if constexpr (std::is_integral_v<T>)
    if (options.peers && !options.once)
      printPeer(benchmark, "cub", w * h / cubScanSeconds(trial.in(), trial.out(), w * h));
}

template void measure(const Benchmark &, const Builds<Recurrence<int>> &, const Options &);
template void measure(const Benchmark &, const Builds<Recurrence<float>> &, const Options &);
template void measure(const Benchmark &, const Builds<Recurrence<double>> &, const Options &);
