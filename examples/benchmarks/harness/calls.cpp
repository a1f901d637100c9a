#include "calls.h"

#include "kernels.h"

#include <algorithm>
#include <chrono>

namespace {

/// The median of 7 batches, after one to warm up.
double secondsEach(int calls, const std::function<void()> &call) {
  std::vector<double> seconds;
  for (int batch = 0; batch < 8; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      call();
    check(cudaDeviceSynchronize());
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls);
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[4];
}

constexpr int kQueuedCalls = 10000;

} // namespace

double callSeconds(const std::string &peer, const std::function<void(const void *, void *)> &call, const void *in,
                   void *out, size_t bytes) {
  if (peer == "launch")
    return secondsEach(kQueuedCalls, [&] { call(in, out); });
  std::vector<char> hostIn(bytes), hostOut(bytes);
  check(cudaMemcpy(hostIn.data(), in, bytes, cudaMemcpyDeviceToHost));
  check(cudaMemcpy(hostOut.data(), out, bytes, cudaMemcpyDeviceToHost));
  const double seconds = secondsEach(1, [&] { call(hostIn.data(), hostOut.data()); });
  check(cudaMemcpy(out, hostOut.data(), bytes, cudaMemcpyHostToDevice));
  return seconds;
}

double bareSeconds(const std::string &peer, void *buffer, size_t bytes) {
  if (peer == "launch")
    return secondsEach(kQueuedCalls, launchEmptyKernel);
  std::vector<char> hostIn(bytes, 1), hostOut(bytes, 2);
  return secondsEach(1, [&] {
    check(cudaMemcpy(buffer, hostIn.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(hostOut.data(), buffer, bytes, cudaMemcpyDeviceToHost));
  });
}
