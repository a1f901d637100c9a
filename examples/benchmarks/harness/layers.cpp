// Times and checks a matrix product or a layer, and the library function that does the same.
#include "kernels.h"
#include "measure.h"

namespace {

Geometry geometryOf(const Benchmark &benchmark, const Layer &layer) {
  const Shape &s = benchmark.shape;
  const int bytes = layer.elementBytes, window = benchmark.window, channels = benchmark.taps / (window * window);
  switch (layer.kind) {
  case Geometry::Matrix:
    return {layer.kind, bytes, 1, 1, s[1], channels, s[0], window};
  case Geometry::Dense:
    return {layer.kind, bytes, s[3], s[2], s[1], channels, s[0], window};
  case Geometry::Depthwise:
    return {layer.kind, bytes, s[3], s[1], s[0], s[2], s[2], window};
  default:
    return {layer.kind, bytes, 1, s[1], s[0], 1, 1, window};
  }
}

double secondsOf([[maybe_unused]] const std::string &peer, [[maybe_unused]] const Tensors &tensors,
                 [[maybe_unused]] const Geometry &geometry) {
#ifdef HAVE_CUBLAS
  if (peer == "cublas")
    return cublasSeconds(tensors, geometry);
#endif
#ifdef HAVE_CUDNN
  if (peer == "cudnn")
    return cudnnSeconds(tensors, geometry);
#endif
  throw std::runtime_error("its library was not found");
}

} // namespace

void measure(const Benchmark &benchmark, const Builds<Layer> &builds, const Options &options) {
  const Geometry geometry = geometryOf(benchmark, builds.original);
  const size_t bytes = geometry.elementBytes;
  const Buffer<uint8_t> in(geometry.inputs() * bytes), weights(geometry.weights() * bytes),
      bias(geometry.filters * bytes);
  const Buffer<uint8_t> out(geometry.outputs() * bytes), baseline(out.size());
  for (unsigned seed = 0; const Buffer<uint8_t> *buffer : {&in, &weights, &bias})
    fillSigned(buffer->data(), buffer->size() / bytes, geometry.elementBytes, ++seed);
  const Tensors tensors = {in.data(), weights.data(), bias.data(), out.data()};
  const auto poison = [&] { check(cudaMemset(out.data(), 0xff, out.size())); };

  if (options.once) {
    for (const Variant<Layer> &variant : chosenVariants(builds, options))
      variant.loop.run(tensors, geometry);
    return check(cudaDeviceSynchronize());
  }
  builds.variants.front().loop.run({in.data(), weights.data(), bias.data(), baseline.data()}, geometry);
  for (const Variant<Layer> &variant : chosenVariants(builds, options)) {
    poison();
    const double seconds = medianSeconds([&] { variant.loop.run(tensors, geometry); });
    printResult(benchmark, variant.name, seconds, countWrong(tensors, geometry), countDifferent(out, baseline));
  }
  for (const std::string &peer : options.peers ? benchmark.peers : std::vector<std::string>{})
    try {
      poison();
      const double rate = static_cast<double>(geometry.outputs()) / secondsOf(peer, tensors, geometry);
      std::printf(R"({"benchmark": "%s", "peer": "%s", "cells": %g})"
                  "\n",
                  benchmark.name.c_str(), peer.c_str(), rate);
    } catch (const std::runtime_error &error) {
      std::printf(R"({"benchmark": "%s", "peer": "%s", "skipped": "%s"})"
                  "\n",
                  benchmark.name.c_str(), peer.c_str(), error.what());
      cudaGetLastError(); // so that the next benchmark is not blamed
    }
}
