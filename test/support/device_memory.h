// Gives the translated build of a test device pointers, and the original build its host pointers.
#pragma once

#include <cstddef>

#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>

template <class T> T *upload(T *host, std::size_t n) {
  void *device = nullptr;
  cudaMalloc(&device, n * sizeof(T));
  cudaMemcpy(device, host, n * sizeof(T), cudaMemcpyHostToDevice);
  return static_cast<T *>(device);
}

/// Also frees the device's copy.
template <class T> void download(T *host, T *device, std::size_t n) {
  cudaMemcpy(host, device, n * sizeof(T), cudaMemcpyDeviceToHost);
  cudaFree(device);
}
#else
template <class T> T *upload(T *host, std::size_t) { return host; }
template <class T> void download(T *, T *, std::size_t) {}
#endif
