// Times the pipelines of halide_pipelines.py, each under the fastest of its schedules.
#include "peer.h"

#include <HalideBuffer.h>
#include <pipelines.h>

#include <random>

using Halide::Runtime::Buffer;

namespace {

template <class T> Buffer<T> randomised(Buffer<T> buffer, double high) {
  std::minstd_rand engine;
  std::uniform_real_distribution<double> values(0, high);
  buffer.for_each_value([&](T &value) { value = static_cast<T>(values(engine)); });
  buffer.set_host_dirty();
  return buffer;
}

/// The first call copies the inputs to the device, where all stay. Halide has a CUDA context of its own to wait for.
template <class Schedules, class Out, class... In>
void time(const char *benchmark, const Schedules &schedules, Out out, In... in) {
  double least = INFINITY;
  for (const auto &pipeline : schedules)
    least = std::min(least, secondsOf([&] { pipeline(in..., out); }, [&] { out.device_sync(); }));
  printSpeed(benchmark, "halide", static_cast<double>(out.width()) * out.height() / least);
}

} // namespace

int main() {
  Buffer<float> corners(8192 - 4, 8192 - 4);
  corners.set_min(2, 2);
  time("harris-f32", kHarris, corners, randomised(Buffer<float>(8192, 8192), 1));

  const int side = 4096;
  const Buffer<float> weights = randomised(Buffer<float>(13), 0.1);
  time("unsharp", kUnsharp, Buffer<float>(side, side, 3), randomised(Buffer<float>(side, side, 3), 1), weights);

  const auto rgb = [] { return Buffer<uint8_t>::make_interleaved(side, side, 3); };
  time("gaussian-7", kGaussian7, rgb(), randomised(rgb(), 256), weights);
  time("gaussian-13", kGaussian13, rgb(), randomised(rgb(), 256), weights);
}
