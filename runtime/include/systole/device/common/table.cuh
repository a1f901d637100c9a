// Small read-only arrays inside a kernel.
#pragma once

#include <systole/device/common/arithmetic.cuh>
#include <systole/device/common/inspector.cuh>
#include <systole/device/common/shared.cuh>

namespace systole {

/// The elements of a table. From the host they stay in the kernel's arguments, and cost no registers.
/// Staged, they are copied to shared memory from wherever they are; every thread of the block must
/// then call this. `Number` tells a kernel's tables apart.
template <bool Staged, int Number, class T, int N>
__device__ __forceinline__ const T *elementsOf(const Table<T, N> &table) {
  if constexpr (Staged) {
    __shared__ __align__(16) unsigned char bytes[N * sizeof(T)];
    T *elements = reinterpret_cast<T *>(counted(bytes));
    const int threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    for (int i = static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x); i < N;
         i += threads)
      elements[i] = table.device && i >= table.begin && i < table.end ? table.device[i] : table.values[i];
    __syncthreads(); // Every thread reads every element.
    return elements;
  } else {
    return table.values;
  }
}

/// Stands for an array of which only `Count` elements from `First` on can be looked up, zero among them. Those outside
/// `extent` do not exist, and so only garbage leads to them. Every thread of a block of one dimension must call this.
template <int Number, int First, int Count, class T>
__device__ __forceinline__ const T *copyToShared(const T *array, Extent extent) {
  __shared__ __align__(16) unsigned char bytes[Count * sizeof(T)];
  T *elements = reinterpret_cast<T *>(counted(bytes)) - First;
#pragma unroll 8
  for (int i = First + static_cast<int>(threadIdx.x); i < First + Count; i += static_cast<int>(blockDim.x))
    elements[i] = hasElement<T>(extent, i) ? array[i] : T();
  __syncthreads(); // Every thread may read every element.
  return elements;
}

} // namespace systole
