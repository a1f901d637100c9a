#include "device.h"

#include <algorithm>
#include <stdexcept>

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(status));
}

double medianSecondsOf(int calls, const std::function<void()> &launch) {
  std::vector<cudaEvent_t> marks(calls + 1);
  for (cudaEvent_t &mark : marks)
    check(cudaEventCreate(&mark));

  // The calls are queued back to back, so that the GPU never waits for the host between them.
  check(cudaEventRecord(marks[0]));
  for (int call = 1; call <= calls; ++call) {
    launch();
    check(cudaEventRecord(marks[call]));
  }
  check(cudaDeviceSynchronize());
  check(cudaGetLastError());

  std::vector<float> milliseconds(marks.size() - 1);
  for (size_t i = 0; i < milliseconds.size(); ++i)
    check(cudaEventElapsedTime(&milliseconds[i], marks[i], marks[i + 1]));
  for (cudaEvent_t mark : marks)
    check(cudaEventDestroy(mark));
  std::ranges::sort(milliseconds);
  return milliseconds[milliseconds.size() / 2] / 1e3;
}

double medianSeconds(const std::function<void()> &launch) {
  constexpr int kBatches = 7, kCalls = 4;
  const auto batch = [&] {
    for (int call = 0; call < kCalls; ++call)
      launch();
  };
  batch();
  return medianSecondsOf(kBatches, batch) / kCalls;
}

cudaDeviceProp deviceProperties() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return properties;
}
