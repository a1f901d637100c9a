#include "device.h"

#include <algorithm>
#include <array>
#include <stdexcept>

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(status));
}

double medianSeconds(const std::function<void()> &launch) {
  constexpr int kCalls = 4;
  std::array<cudaEvent_t, 8> marks{};
  for (cudaEvent_t &mark : marks)
    check(cudaEventCreate(&mark));

  // The batches are queued back to back, so that the GPU never waits for the host between them.
  for (cudaEvent_t mark : marks) {
    for (int call = 0; call < kCalls; ++call)
      launch();
    check(cudaEventRecord(mark));
  }
  check(cudaDeviceSynchronize());
  check(cudaGetLastError());

  std::vector<float> milliseconds(marks.size() - 1);
  for (size_t i = 0; i < milliseconds.size(); ++i)
    check(cudaEventElapsedTime(&milliseconds[i], marks[i], marks[i + 1]));
  for (cudaEvent_t mark : marks)
    check(cudaEventDestroy(mark));
  std::ranges::sort(milliseconds);
  return milliseconds[milliseconds.size() / 2] / 1e3 / kCalls;
}

cudaDeviceProp deviceProperties() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return properties;
}
