#include "device.h"
#include "layers.h"

#include <cuda_fp16.h>

namespace {

constexpr int kBlocks = 2048, kThreads = 256;

__device__ double elementOf(const void *values, size_t i, int bytes) {
  return bytes == 2   ? __half2float(static_cast<const __half *>(values)[i])
         : bytes == 4 ? static_cast<const float *>(values)[i]
                      : static_cast<const double *>(values)[i];
}

template <class T> __global__ void fill(T *values, size_t count, unsigned seed) {
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads) {
    unsigned long long hash = (i + 1) * 0x9e3779b97f4a7c15ULL + seed;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9ULL;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebULL;
    values[i] = T(static_cast<long long>(hash ^ hash >> 31) * 0x1p-63);
  }
}

__device__ bool isRight(const Tensors &t, const Geometry &g, size_t cell) {
  const bool isPlanar = g.kind == Geometry::Depthwise;
  const size_t pixel = isPlanar ? cell : cell / g.filters, image = pixel / g.width / g.height;
  const int x = pixel % g.width, y = pixel / g.width % g.height, f = (isPlanar ? image : cell) % g.filters;
  const int channels = isPlanar ? 1 : g.channels;
  double sum = g.kind == Geometry::Dense ? elementOf(t.bias, f, g.elementBytes) : 0, size = fabs(sum);
  for (int tap = 0; tap < g.window * g.window; ++tap) {
    const int v = y + tap / g.window - g.window / 2, u = x + tap % g.window - g.window / 2;
    const int row = min(max(v, 0), g.height - 1), column = min(max(u, 0), g.width - 1);
    if (g.kind != Geometry::Filter && (row != v || column != u))
      continue;
    for (size_t c = 0; c < channels; ++c) {
      const size_t weight =
          g.kind == Geometry::Matrix ? c * g.filters + f : (f * g.window * g.window + tap) * channels + c;
      const double term =
          elementOf(t.in, ((image * g.height + row) * g.width + column) * channels + c, g.elementBytes) *
          elementOf(t.weights, weight, g.elementBytes);
      sum += term, size += fabs(term);
    }
  }
  sum = g.kind == Geometry::Dense ? fmax(sum, 0.0) : sum;
  // Sixteen roundings of the sum of the terms' sizes, and one of the result.
  const double tolerance =
      (g.elementBytes == 8 ? 0x1p-49 : 0x1p-20) * size + (g.elementBytes == 2 ? 0x1p-11 * fabs(sum) : 0);
  return fabs(elementOf(t.out, cell, g.elementBytes) - sum) <= tolerance;
}

__global__ void count(Tensors tensors, Geometry geometry, size_t cells, unsigned long long *wrong) {
  for (size_t cell = blockIdx.x * kThreads + threadIdx.x; cell < cells; cell += kBlocks * kThreads)
    if (!isRight(tensors, geometry, cell))
      atomicAdd(wrong, 1);
}

} // namespace

void fillSigned(void *values, size_t count, int elementBytes, unsigned seed) {
  if (elementBytes == 2)
    fill<<<kBlocks, kThreads>>>(static_cast<__half *>(values), count, seed);
  else if (elementBytes == 4)
    fill<<<kBlocks, kThreads>>>(static_cast<float *>(values), count, seed);
  else
    fill<<<kBlocks, kThreads>>>(static_cast<double *>(values), count, seed);
}

size_t countWrong(const Tensors &tensors, const Geometry &geometry) {
  const Buffer<unsigned long long> wrong(1);
  check(cudaMemset(wrong.data(), 0, sizeof(unsigned long long)));
  count<<<kBlocks, kThreads>>>(tensors, geometry, geometry.outputs(), wrong.data());
  return wrong.read(0, 1)[0];
}
