// Times and checks benchmarks, and prints a line of JSON for each result.
//
//   benchmarks [--no-peers] [--once] NAME[/VARIANT]...
//
// The name "ceilings" measures the GPU itself. --once calls each variant once and does nothing else, for a profiler.
#include "benchmark.h"
#include "calls.h"
#include "kernels.h"
#include "measure.h"
#include "peers.h"
#include "reference.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stdexcept>

namespace {

constexpr unsigned kInputSeed = 1, kOutputSeed = 2, kWeightSeed = 3;

void measureCeilings() {
  Buffer<uint8_t> from(size_t{1} << 30), to(from.size());
  fillRandom(from, kInputSeed);
  const double seconds =
      medianSeconds([&] { check(cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDeviceToDevice)); });
  std::printf(R"({"device": "%s", "cuda": "%d.%d", "copied_bytes": %g, "fmas": {"float": %g, "double": %g}})"
              "\n",
              deviceProperties().name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
              static_cast<double>(from.size()) / seconds, fmasPerSecond<float>(), fmasPerSecond<double>());
}

Peers installedPeers() {
  Peers peers;
#ifdef HAVE_NPP
  peers.merge(nppPeers());
#endif
#ifdef HAVE_CUDNN
  peers.merge(cudnnPeers());
#endif
  return peers;
}

void measurePeer(const Benchmark &benchmark, const std::string &name, const Images &images) {
  static const Peers peers = installedPeers();
  try {
    if (!peers.contains(name))
      throw std::runtime_error("its library was not found");
    printPeer(benchmark, name, peers.at(name)(images, benchmark.window));
  } catch (const std::runtime_error &error) {
    std::printf(R"({"benchmark": "%s", "peer": "%s", "skipped": "%s"})"
                "\n",
                benchmark.name.c_str(), name.c_str(), error.what());
    cudaGetLastError(); // so that the next benchmark is not blamed
  }
}

template <class T> void measure(const Benchmark &benchmark, const Builds<Loop<T>> &builds, const Options &options) {
  const Shape &shape = benchmark.shape;
  const size_t size =
      std::accumulate(shape.begin(), shape.end(), static_cast<size_t>(benchmark.channels), std::multiplies{});
  Buffer<T> in(size), baseline(size), out(size), deviceWeights(benchmark.taps);
  fillRandom(in, kInputSeed);
  fillRandom(out, kOutputSeed);
  fillRandom(deviceWeights, kWeightSeed);
  const std::vector<T> weights = deviceWeights.read(0, deviceWeights.size());
  const auto run = [&](const Variant<Loop<T>> &variant, const Buffer<T> &to) {
    variant.loop(in.data(), to.data(), shape, weights.data());
  };

  const auto chosen = chosenVariants(builds, options);
  if (options.once) {
    for (const Variant<Loop<T>> &variant : chosen)
      run(variant, out);
    check(cudaDeviceSynchronize());
    return;
  }

  const Reference<T> reference(benchmark, builds.original, in, out, weights.data());
  fillRandom(baseline, kOutputSeed);
  run(builds.variants.front(), baseline);
  for (const Variant<Loop<T>> &variant : chosen) {
    fillRandom(out, kOutputSeed);
    const auto call = [&](const void *from, void *to) {
      variant.loop(static_cast<const T *>(from), static_cast<T *>(to), shape, weights.data());
    };
    const double seconds = timesCalls(benchmark)
                               ? callSeconds(benchmark.peers[0], call, in.data(), out.data(), size * sizeof(T))
                               : medianSeconds([&] { run(variant, out); });
    printResult(benchmark, variant.name, seconds, reference.countWrong(out), countDifferent(out, baseline));
  }
  if (timesCalls(benchmark))
    printPeer(benchmark, benchmark.peers[0],
              static_cast<double>(size) / bareSeconds(benchmark.peers[0], out.data(), size * sizeof(T)));
  else if (options.peers)
    for (const std::string &peer : benchmark.peers)
      measurePeer(benchmark, peer, {in.data(), out.data(), shape[0]});
}

void measureNamed(const std::string &word, Options options) {
  const size_t slash = word.find('/');
  const std::string name = word.substr(0, slash);
  if (slash != std::string::npos)
    options.variant = word.substr(slash + 1);

  const std::vector<Benchmark> benchmarks = allBenchmarks();
  const auto benchmark = std::ranges::find(benchmarks, name, &Benchmark::name);
  if (benchmark == benchmarks.end())
    throw std::runtime_error("no benchmark is called " + name);
  std::visit([&](const auto &builds) { measure(*benchmark, builds, options); }, benchmark->builds);
}

} // namespace

int main(int argc, char **argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0); // results before a crash are kept
  if (argc < 2)
    throw std::runtime_error("usage: benchmarks [--no-peers] [--once] NAME[/VARIANT]...");
  Options options;
  for (const std::string &word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (word == "--no-peers")
      options.peers = false;
    else if (word == "--once")
      options.once = true;
    else if (word == "ceilings")
      measureCeilings();
    else
      measureNamed(word, options);
  }
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "benchmarks: %s\n", error.what());
  return 1;
}
