#include "kernels.h"

#include <cstdint>
#include <type_traits>

namespace {

constexpr int kBlocks = 2048, kThreads = 256, kFmasPerRound = 256, kChains = 16;

template <class T> __global__ void fill(T *values, size_t n, unsigned seed) {
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += kBlocks * kThreads) {
    unsigned hash = unsigned(i) * 2654435761U + seed * 40503U;
    hash = (hash ^ hash >> 15) * 2246822519U;
    hash = (hash ^ hash >> 13) * 3266489917U;
    hash ^= hash >> 16;
    values[i] = std::is_integral_v<T> ? T(hash) : T(hash / 4294967296.0);
  }
}

template <class T> __global__ void count(const T *a, const T *b, size_t n, unsigned long long *total) {
  unsigned long long different = 0;
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += kBlocks * kThreads)
    different += a[i] != b[i] || signbit(double(a[i])) != signbit(double(b[i]));
  if (different != 0)
    atomicAdd(total, different);
}

template <class T> __global__ void fmaChains(T *values, T factor, int rounds) {
  T x[kChains];
  for (int i = 0; i < kChains; ++i)
    x[i] = values[threadIdx.x * kChains + i];
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int i = 0; i < kFmasPerRound; ++i)
      x[i % kChains] = fma(x[i % kChains], factor, x[(i + 5) % kChains]);
  T sum = 0;
  for (T value : x)
    sum += value;
  if (sum == factor)
    values[0] = sum; // keeps the chains alive
}

__global__ void empty() {}

} // namespace

void launchEmptyKernel() { empty<<<1, 1>>>(); }

template <class T> void fillRandom(Buffer<T> &buffer, unsigned seed) {
  fill<<<kBlocks, kThreads>>>(buffer.data(), buffer.size(), seed);
}

template <class T> unsigned long long countDifferent(const Buffer<T> &a, const Buffer<T> &b) {
  const Buffer<unsigned long long> total(1);
  check(cudaMemset(total.data(), 0, sizeof(unsigned long long)));
  count<<<kBlocks, kThreads>>>(a.data(), b.data(), a.size(), total.data());
  return total.read(0, 1)[0];
}

template <class T> double fmasPerSecond() {
  constexpr int kRounds = 1000;
  const int blocks = 8 * deviceProperties().multiProcessorCount;
  Buffer<T> values(kThreads * kChains);
  fillRandom(values, 1);
  const double seconds = medianSeconds([&] { fmaChains<<<blocks, kThreads>>>(values.data(), T(-0.37), kRounds); });
  return double(blocks) * kThreads * kRounds * kFmasPerRound / seconds;
}

template void fillRandom(Buffer<float> &, unsigned);
template void fillRandom(Buffer<double> &, unsigned);
template void fillRandom(Buffer<uint8_t> &, unsigned);
template unsigned long long countDifferent(const Buffer<float> &, const Buffer<float> &);
template unsigned long long countDifferent(const Buffer<double> &, const Buffer<double> &);
template unsigned long long countDifferent(const Buffer<uint8_t> &, const Buffer<uint8_t> &);
template double fmasPerSecond<float>();
template double fmasPerSecond<double>();
