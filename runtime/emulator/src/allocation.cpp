// Device, managed and pinned memory. Each allocation is a heap block of exactly its size, so that a sanitizer
// guards both ends.
#include "allocation.h"

#include "errors.h"
#include "stream.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace systole::emulator {
namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kPitchAlignment = 512;

/// A NaN in every floating-point type.
constexpr int kPoison = 0xff;

struct Allocation {
  size_t bytes;
  cudaMemoryType type;
};

struct Heap {
  std::mutex mutex;
  std::map<std::uintptr_t, Allocation, std::greater<>> allocations; // descending: lower_bound finds the owner
  size_t used = 0;
  const size_t capacity = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
};

/// Never destroyed, since the program's static destructors may free device memory.
Heap &heap() {
  static Heap &instance = *new Heap;
  return instance;
}

cudaError_t allocate(void **pointer, size_t bytes, cudaMemoryType type) {
  if (!pointer)
    return fail(cudaErrorInvalidValue);
  *pointer = nullptr;
  if (bytes == 0)
    return cudaSuccess;
  {
    const std::lock_guard lock(heap().mutex);
    if (bytes > heap().capacity - heap().used || posix_memalign(pointer, kAlignment, bytes) != 0)
      return fail(cudaErrorMemoryAllocation);
    heap().allocations[reinterpret_cast<std::uintptr_t>(*pointer)] = {bytes, type};
    heap().used += bytes;
  }
  std::memset(*pointer, kPoison, bytes);
  return cudaSuccess;
}

cudaError_t release(void *pointer, bool pinned) {
  if (!pointer)
    return cudaSuccess;
  const std::lock_guard lock(heap().mutex);
  const auto found = heap().allocations.find(reinterpret_cast<std::uintptr_t>(pointer));
  if (found == heap().allocations.end() || (found->second.type == cudaMemoryTypeHost) != pinned)
    return fail(cudaErrorInvalidValue);
  heap().used -= found->second.bytes;
  heap().allocations.erase(found);
  std::free(pointer);
  return cudaSuccess;
}

} // namespace

Location locate(const void *pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const std::lock_guard lock(heap().mutex);
  const auto owner = heap().allocations.lower_bound(address);
  if (owner == heap().allocations.end() || address - owner->first >= owner->second.bytes)
    return {cudaMemoryTypeUnregistered, SIZE_MAX};
  return {owner->second.type, owner->second.bytes - (address - owner->first)};
}

} // namespace systole::emulator

using namespace systole::emulator;

cudaError_t cudaMalloc(void **pointer, size_t bytes) { return allocate(pointer, bytes, cudaMemoryTypeDevice); }

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return allocate(pointer, bytes, cudaMemoryTypeHost); }

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes))
    return fail(cudaErrorMemoryAllocation);
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaFree(void *pointer) { return release(pointer, /*pinned=*/false); }

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t) { return cudaMalloc(pointer, bytes); }

// The memory lasts as long as the work that holds it, which in a graph is until that is destroyed.
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  return enqueue(stream, [held = std::shared_ptr<void>(pointer, cudaFree)] { return cudaSuccess; });
}

cudaError_t cudaFreeHost(void *pointer) { return release(pointer, /*pinned=*/true); }

cudaError_t cudaHostRegister(void *, size_t, unsigned) { return cudaSuccess; }

cudaError_t cudaHostUnregister(void *) { return cudaSuccess; }

cudaError_t cudaDeviceReset() {
  const std::lock_guard lock(heap().mutex);
  for (const auto &[address, allocation] : std::exchange(heap().allocations, {}))
    std::free(reinterpret_cast<void *>(address)); // NOLINT(performance-no-int-to-ptr)
  heap().used = 0;
  renewDefaultStream();
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
  const std::lock_guard lock(heap().mutex);
  *freeBytes = heap().capacity - heap().used;
  *totalBytes = heap().capacity;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  const cudaMemoryType type = locate(pointer).type;
  void *same = const_cast<void *>(pointer);
  *attributes = {type, 0, type == cudaMemoryTypeUnregistered ? nullptr : same,
                 type == cudaMemoryTypeDevice ? nullptr : same};
  return cudaSuccess;
}
