// Time loops and pipelines. They update their buffers, so every checked call starts from the same random values.
#include "kernels.h"
#include "measure.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>

namespace {

constexpr int kSmallSteps = 37;      // a prime, so that every depth leaves steps over
constexpr double kLongCall = 0x1p32; // cell updates

size_t cellsOf(const Shape &shape) { return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{}); }

/// The buffers of one call, on the device.
template <class T> struct Fields {
  std::deque<Buffer<T>> buffers;
  std::vector<T *> pointers;

  Fields(int count, const Shape &shape, int channels) {
    for (int i = 0; i < count; ++i)
      pointers.push_back(buffers.emplace_back(cellsOf(shape) * channels).data());
    reset();
  }

  void reset() {
    unsigned seed = 0;
    for (Buffer<T> &buffer : buffers)
      fillRandom(buffer, ++seed);
  }
};

/// Positive weights that add up to 1, so that no number of steps leaves the range of the first values.
template <class T> std::vector<T> averagingWeights(int taps) {
  Buffer<T> random(taps);
  fillRandom(random, 0);
  std::vector<T> weights = random.read(0, taps);
  const T sum = std::accumulate(weights.begin(), weights.end(), T(taps));
  for (T &weight : weights)
    weight = (1 + weight) / sum;
  return weights;
}

/// What the original loop gives on the host, on a grid that takes it a fraction of a second.
template <class T> class SmallReference {
public:
  SmallReference(const Benchmark &benchmark, const Pipeline<T> &original, const T *weights)
      : shape_(benchmark.shape.size() == 2 ? Shape{652, 301} : Shape{164, 45, 39}),
        steps_(std::min(benchmark.steps, kSmallSteps)), weights_(weights),
        fields_(original.buffers, shape_, benchmark.channels) {
    std::vector<T *> pointers;
    pointers.reserve(original.buffers);
    expected_.reserve(original.buffers);
    for (const Buffer<T> &buffer : fields_.buffers)
      pointers.push_back(expected_.emplace_back(buffer.read(0, buffer.size())).data());
    original.run(pointers, shape_, steps_, weights);
    expected_.resize(original.defined);
  }

  /// The number of elements further from the host's than fused products explain. Differences cancel in these loops,
  /// so an error is held against the buffer's largest value.
  size_t countWrong(const Pipeline<T> &pipeline) {
    fields_.reset();
    pipeline.run(fields_.pointers, shape_, steps_, weights_);
    size_t wrong = 0;
    for (size_t field = 0; field < expected_.size(); ++field) {
      const std::vector<T> &expected = expected_[field], got = fields_.buffers[field].read(0, expected.size());
      const auto [lowest, highest] = std::ranges::minmax(expected);
      const T tolerance = T(64 + 16 * steps_) * std::numeric_limits<T>::epsilon() * std::max(-lowest, highest);
      for (size_t i = 0; i < got.size(); ++i)
        wrong += !(std::abs(got[i] - expected[i]) <= tolerance);
    }
    return wrong;
  }

private:
  Shape shape_;
  int steps_;
  const T *weights_;
  Fields<T> fields_;
  std::vector<std::vector<T>> expected_;
};

} // namespace

template <class T> void measure(const Benchmark &benchmark, const Builds<Pipeline<T>> &builds, const Options &options) {
  const std::vector<T> weights = averagingWeights<T>(benchmark.taps);
  const auto run = [&](const Variant<Pipeline<T>> &variant, const Fields<T> &on) {
    variant.loop.run(on.pointers, benchmark.shape, benchmark.steps, weights.data());
  };
  const auto chosen = chosenVariants(builds, options);
  Fields<T> fields(builds.original.buffers, benchmark.shape, benchmark.channels);
  if (options.once) {
    for (const auto &variant : chosen)
      run(variant, fields);
    check(cudaDeviceSynchronize());
    return;
  }

  // The small call comes first, and loads the baseline's kernels before its one timed call.
  SmallReference<T> reference(benchmark, builds.original, weights.data());
  const auto &first = builds.variants.front();
  const size_t firstWrong = reference.countWrong(first.loop);
  const Fields<T> baseline(builds.original.buffers, benchmark.shape, benchmark.channels);
  const double firstSeconds = medianSecondsOf(1, [&] { run(first, baseline); });

  const bool isLong = static_cast<double>(cellsOf(benchmark.shape)) * benchmark.steps > kLongCall;
  for (const auto &variant : chosen) {
    if (isLong && variant.name == first.name && variant.name == "parallel") {
      printResult(benchmark, variant.name, firstSeconds, firstWrong, 0);
      continue;
    }
    const auto call = [&] { run(variant, fields); };
    const size_t wrong = reference.countWrong(variant.loop);
    fields.reset();
    call(); // also the warm-up
    unsigned long long different = 0;
    for (int field = 0; field < builds.original.defined; ++field)
      different += countDifferent(fields.buffers[field], baseline.buffers[field]);
    printResult(benchmark, variant.name, isLong ? medianSecondsOf(3, call) : medianSeconds(call), wrong, different);
  }
}

template void measure(const Benchmark &, const Builds<Pipeline<float>> &, const Options &);
template void measure(const Benchmark &, const Builds<Pipeline<double>> &, const Options &);
