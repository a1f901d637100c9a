// Device memory and timing.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <vector>

/// Throws std::runtime_error on a failure.
void check(cudaError_t status);

template <class T> class Buffer {
public:
  explicit Buffer(size_t size) : size_(size) { check(cudaMalloc(&data_, size * sizeof(T))); }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { cudaFree(data_); }

  T *data() const { return data_; }
  size_t size() const { return size_; }

  std::vector<T> read(size_t first, size_t count) const {
    std::vector<T> host(count);
    check(cudaMemcpy(host.data(), data_ + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }

private:
  T *data_ = nullptr;
  size_t size_;
};

/// The median time of one call of `launch`, by CUDA events, over 7 batches of 4 calls after one to warm up.
double medianSeconds(const std::function<void()> &launch);

/// The median time of some calls that are long enough to be timed alone, with no warm-up.
double medianSecondsOf(int calls, const std::function<void()> &launch);

cudaDeviceProp deviceProperties();
