// Device, managed and pinned memory. Each allocation is a heap block of exactly its size, so that a sanitizer
// guards both ends.
#include "allocation.h"

#include "driver.h"
#include "errors.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <memory>

namespace systole::emulator {
namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kPitchAlignment = 512;

size_t capacity() {
  static const size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return bytes;
}

std::uintptr_t numberOf(const void *pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

void *takeMemory(Allocation wanted) {
  void *memory = nullptr;
  if (wanted.origin == Allocation::Heap)
    return posix_memalign(&memory, kAlignment, wanted.bytes) == 0 ? memory : nullptr;
  memory = mmap(nullptr, wanted.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

cudaError_t allocate(void **pointer, Allocation wanted) {
  if (!pointer)
    return fail(cudaErrorInvalidValue);
  *pointer = nullptr;
  if (wanted.bytes == 0)
    return cudaSuccess;
  Lock lock(driver().mutex);
  *pointer = wanted.bytes <= capacity() - driver().usedBytes ? takeMemory(wanted) : nullptr;
  if (!*pointer)
    return fail(cudaErrorMemoryAllocation);
  driver().allocations[numberOf(*pointer)] = wanted;
  driver().usedBytes += wanted.bytes;
  lock.unlock();
  if (wanted.origin == Allocation::Heap)
    std::memset(*pointer, kPoison, wanted.bytes);
  return cudaSuccess;
}

cudaError_t allocateNow(void **pointer, size_t bytes, cudaMemoryType type) {
  const cudaError_t status = admitUnsafe();
  return status == cudaSuccess ? allocate(pointer, {bytes, type, Allocation::Heap}) : status;
}

void forget(void *pointer) {
  const Lock lock(driver().mutex);
  const auto node = driver().allocations.extract(numberOf(pointer));
  if (!node || node.mapped().origin == Allocation::Registered)
    return;
  driver().usedBytes -= node.mapped().bytes;
  if (node.mapped().origin == Allocation::Heap)
    std::free(pointer);
  else
    munmap(pointer, node.mapped().bytes);
}

/// Waits for all streams, as CUDA does. `suits` says which allocations this way of releasing is for.
template <class Suits> cudaError_t release(void *pointer, Suits suits) {
  if (const cudaError_t status = admitUnsafe(); status != cudaSuccess || !pointer)
    return status;
  finishAllStreams();
  Lock lock(driver().mutex);
  const auto found = driver().allocations.find(numberOf(pointer));
  if (found == driver().allocations.end() || !suits(found->second))
    return fail(cudaErrorInvalidValue);
  lock.unlock();
  forget(pointer);
  return cudaSuccess;
}

void mapReserved(void *pointer, size_t bytes) {
  mprotect(pointer, bytes, PROT_READ | PROT_WRITE);
  std::memset(pointer, kPoison, bytes);
}

} // namespace

Allocation locate(const void *pointer) {
  const std::uintptr_t address = numberOf(pointer);
  const Lock lock(driver().mutex);
  const auto owner = driver().allocations.lower_bound(address);
  if (owner == driver().allocations.end() || address - owner->first >= owner->second.bytes)
    return {SIZE_MAX, cudaMemoryTypeUnregistered, Allocation::Heap};
  return {owner->second.bytes - (address - owner->first), owner->second.type, owner->second.origin};
}

AddressRange rangeAround(const void *pointer) {
  const Lock lock(driver().mutex);
  const auto owner = driver().allocations.lower_bound(numberOf(pointer));
  if (owner == driver().allocations.end() || numberOf(pointer) - owner->first >= owner->second.bytes)
    return {0, 0};
  return {owner->first, owner->second.bytes};
}

} // namespace systole::emulator

using namespace systole::emulator;

cudaError_t cudaMalloc(void **pointer, size_t bytes) { return allocateNow(pointer, bytes, cudaMemoryTypeDevice); }

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned) {
  return allocateNow(pointer, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return allocateNow(pointer, bytes, cudaMemoryTypeHost); }

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes))
    return fail(cudaErrorMemoryAllocation);
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaFree(void *pointer) {
  return release(pointer, [](const Allocation &found) { return found.type != cudaMemoryTypeHost; });
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
  cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
  if (const cudaError_t status = cudaStreamIsCapturing(stream, &capturing); status != cudaSuccess)
    return status;
  const bool isNow = capturing == cudaStreamCaptureStatusNone;
  if (const cudaError_t status =
          allocate(pointer, {bytes, cudaMemoryTypeDevice, isNow ? Allocation::Heap : Allocation::Reserved});
      status != cudaSuccess || isNow || bytes == 0)
    return status;
  return enqueue(stream, {[memory = *pointer, bytes] {
                   mapReserved(memory, bytes);
                   const Lock lock(driver().mutex);
                   driver().allocations.at(numberOf(memory)).origin = Allocation::Mapped;
                 }});
}

// The memory lasts as long as the work that holds it, which in a graph is until that is destroyed.
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  return enqueue(stream, {[held = std::shared_ptr<void>(pointer, forget)] {}});
}

cudaError_t cudaFreeHost(void *pointer) {
  return release(pointer, [](const Allocation &found) {
    return found.type == cudaMemoryTypeHost && found.origin == Allocation::Heap;
  });
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned) {
  if (const cudaError_t status = admitUnsafe(); status != cudaSuccess)
    return status;
  if (!pointer || bytes == 0)
    return fail(cudaErrorInvalidValue);
  const Lock lock(driver().mutex);
  const auto last = driver().allocations.lower_bound(numberOf(pointer) + bytes - 1);
  if (last != driver().allocations.end() && last->first + last->second.bytes > numberOf(pointer))
    return fail(cudaErrorHostMemoryAlreadyRegistered);
  driver().allocations[numberOf(pointer)] = {bytes, cudaMemoryTypeHost, Allocation::Registered};
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
  return release(pointer, [](const Allocation &found) { return found.origin == Allocation::Registered; });
}

cudaError_t cudaDeviceReset() {
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess)
    return status;
  while (!driver().allocations.empty())
    forget(reinterpret_cast<void *>(driver().allocations.begin()->first)); // NOLINT(performance-no-int-to-ptr)
  const Lock lock(driver().mutex);
  driver().streams.clear();
  ++driver().context;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
  const Lock lock(driver().mutex);
  *freeBytes = capacity() - driver().usedBytes;
  *totalBytes = capacity();
  return admit();
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  const Allocation found = locate(pointer);
  const cudaMemoryType type = found.origin == Allocation::Reserved ? cudaMemoryTypeUnregistered : found.type;
  void *same = const_cast<void *>(pointer);
  *attributes = {type, 0, type == cudaMemoryTypeUnregistered || !hasContext() ? nullptr : same,
                 type == cudaMemoryTypeDevice ? nullptr : same};
  return admitWithoutContext();
}
