// Arrays and timing for the simulations and image pipelines. As it stands, each is a small test that prints digests.
// With -DFULL_SIZE its arrays are on the device, at the size that users run, and it prints its speed.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#ifdef FULL_SIZE
#include <cuda_runtime.h>

constexpr bool kFullSize = true;

inline void require(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}
inline void *allocate(size_t bytes) {
  void *memory = nullptr;
  require(cudaMalloc(&memory, bytes));
  return memory;
}
inline void release(void *memory) { require(cudaFree(memory)); }
inline void transfer(void *to, const void *from, size_t bytes) {
  require(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}
inline void finish() { require(cudaDeviceSynchronize()); }
#else
constexpr bool kFullSize = false;

inline void *allocate(size_t bytes) { return std::malloc(bytes); }
inline void release(void *memory) { std::free(memory); }
inline void transfer(void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }
inline void finish() {}
#endif

/// Not a constant to the translator: users read their sizes from the command line.
inline int sized(int full, int small) {
  const volatile int size = kFullSize ? full : small;
  return size;
}

/// Each array, and the bytes of it that are results.
inline std::vector<std::pair<void *, size_t>> allFields;

/// n values from low up to high.
template <class T> T *field(size_t n, double low = 0, double high = 1) {
  static uint32_t state = 12345;
  constexpr size_t kPeriod = 1000003;
  std::vector<T> values(std::min(n, kPeriod));
  for (T &value : values) {
    state = state * 1664525U + 1013904223U;
    value = static_cast<T>(low + (high - low) * std::ldexp(state >> 8, -24));
  }
  T *array = static_cast<T *>(allocate(n * sizeof(T)));
  for (size_t at = 0; at < n; at += values.size())
    transfer(array + at, values.data(), std::min(values.size(), n - at) * sizeof(T));
  allFields.emplace_back(array, n * sizeof(T));
  return array;
}

inline uint8_t *pixels(size_t n) { return field<uint8_t>(n, 0, 256); }

/// An array whose contents afterwards do not matter.
template <class T> T *spare(size_t n) {
  T *array = field<T>(n);
  allFields.back().second = 0;
  return array;
}

inline unsigned long long digestOfFields() {
  uint64_t digest = 0;
  std::vector<uint64_t> words(kFullSize ? 1 << 22 : 1 << 10);
  const size_t piece = words.size() * sizeof words[0];
  for (const auto &[array, bytes] : allFields)
    for (size_t at = 0; at < bytes; at += piece) {
      const size_t count = std::min(piece, bytes - at), last = (count - 1) / sizeof words[0];
      words[last] = 0;
      transfer(words.data(), static_cast<char *>(array) + at, count);
      for (size_t i = 0; i <= last; ++i)
        digest = (digest ^ digest >> 29 ^ words[i]) * 1099511628211U;
    }
  return digest;
}

/// The median of three batches of 20 ms or one call, after two to warm up.
template <class Call, class Wait = void (*)()> double secondsOf(Call call, Wait wait = finish) {
  const auto batch = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      call();
    wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  const int calls = 1 + static_cast<int>(0.02 / batch(1));
  batch(calls);
  std::array seconds = {batch(calls), batch(calls), batch(calls)};
  std::sort(seconds.begin(), seconds.end());
  return seconds[1];
}

/// Prints a line of JSON with a digest of every field after the first call, and the updates each second. Then frees the
/// fields.
template <class Call> void measure(const char *name, double updates, Call call) {
  call();
  const unsigned long long digest = digestOfFields();
  std::printf(R"({"benchmark": "%s", "digest": "%016llx", "cells": %g})"
              "\n",
              name, digest, kFullSize ? updates / secondsOf(call) : 0);
  std::fflush(stdout);
  for (const auto &[array, bytes] : std::exchange(allFields, {}))
    release(array);
}
