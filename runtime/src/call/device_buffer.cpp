#include "device_buffer.h"

#include "lifetime.h"
#include "process.h"
#include "staging.h"
#include "stream.h"

#include <cinttypes>
#include <mutex>
#include <vector>

namespace systole::detail {
namespace {

/// The emulator shows a fault only past an allocation's very end, and in memory that is as good as new.
#ifdef SYSTOLE_EMULATOR
constexpr bool kExposeFaults = true;
#else
constexpr bool kExposeFaults = false;
#endif

constexpr size_t kMaxIdle = 256;

bool suits(const DeviceAllocation &idle, const DeviceAllocation &wanted) {
  const Index max = kExposeFaults ? wanted.bytes : 2 * wanted.bytes + 4096;
  return idle.device == wanted.device && idle.streamId == wanted.streamId && idle.bytes >= wanted.bytes &&
         idle.bytes <= max;
}

class IdleMemory {
public:
  IdleMemory() { idle_.reserve(2 * kMaxIdle); }

  bool take(DeviceAllocation &wanted) {
    const std::lock_guard lock(mutex_);
    auto best = idle_.rend();
    for (auto idle = idle_.rbegin(); idle != idle_.rend(); ++idle)
      if (suits(*idle, wanted) && (best == idle_.rend() || idle->bytes < best->bytes))
        best = idle;
    if (best == idle_.rend())
      return false;
    wanted = *best;
    bytes_ -= best->bytes;
    idle_.erase(std::next(best).base());
    return true;
  }

  void add(const DeviceAllocation &allocation) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(allocation);
    bytes_ += allocation.bytes;
  }

  /// Gives the identity of the current device's context. What earlier ones allocated is gone, and must not be freed.
  unsigned long long forgetEarlierContexts() {
    int device = 0;
    const unsigned long long context = currentContextId();
    if (context == 0 || cudaGetDevice(&device) != cudaSuccess)
      return 0;
    const std::lock_guard lock(mutex_);
    const auto isGone = [&](const DeviceAllocation &idle) {
      return idle.device == device && idle.contextId != context;
    };
    for (const DeviceAllocation &idle : idle_)
      bytes_ -= isGone(idle) ? idle.bytes : 0;
    idle_.erase(std::remove_if(idle_.begin(), idle_.end(), isGone), idle_.end());
    return context;
  }

  /// cudaFree waits for the kernels that may still use the memory, so it is called outside the lock.
  void shrinkTo(Index bytes) {
    while (void *memory = takeOldestPast(bytes)) {
      const OutsideCapture outside;
      cudaFree(memory);
    }
  }

private:
  void *takeOldestPast(Index bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes_ <= bytes && idle_.size() <= kMaxIdle)
      return nullptr;
    const DeviceAllocation oldest = idle_.front();
    idle_.erase(idle_.begin());
    bytes_ -= oldest.bytes;
    return oldest.memory;
  }

  std::mutex mutex_;
  std::vector<DeviceAllocation> idle_; // oldest first
  Index bytes_ = 0;
};

IdleMemory &idleMemory() {
  static IdleMemory &instance = processWide<IdleMemory>("idle memory");
  return instance;
}

cudaError_t allocate(DeviceAllocation &allocation) {
  if (allocation.captured)
    return cudaMallocAsync(&allocation.memory, allocation.bytes, allocation.stream);
  const OutsideCapture outside;
  allocation.contextId = idleMemory().forgetEarlierContexts();
  trimIdleMemory();
  if (const cudaError_t status = cudaMalloc(&allocation.memory, allocation.bytes); status != cudaErrorMemoryAllocation)
    return status;
  cudaGetLastError();
  idleMemory().shrinkTo(0);
  return cudaMalloc(&allocation.memory, allocation.bytes);
}

} // namespace

DeviceAllocation acquireMemory(Site site, const char *name, Index bytes, bool isNeeded) {
  DeviceAllocation allocation{nullptr, std::max<Index>(bytes, 1), currentDevice(site), systole_get_stream()};
  allocation.captured = isCapturing(site);
  if (!allocation.captured) {
    allocation.streamId = currentStreamId(site);
    if (idleMemory().take(allocation)) {
      if (kExposeFaults)
        cudaMemsetAsync(allocation.memory, 0xff, allocation.bytes, allocation.stream);
      return allocation;
    }
  }
  trace(site, "alloc %s, %" PRId64 " bytes", name, bytes);
  const cudaError_t status = allocate(allocation);
  if (status == cudaErrorMemoryAllocation && !isNeeded) {
    cudaGetLastError();
    return {};
  }
  checkCuda(site, status, "allocate device memory for", name);
  return allocation;
}

void releaseMemory(const DeviceAllocation &allocation) noexcept {
  if (allocation.captured)
    cudaFreeAsync(allocation.memory, allocation.stream);
  else
    idleMemory().add(allocation);
}

void trimIdleMemory() {
  static const Index share = [] {
    size_t available = 0, total = 0;
    cudaMemGetInfo(&available, &total);
    return static_cast<Index>(total / 8);
  }();
  idleMemory().shrinkTo(share);
}

} // namespace systole::detail

void systole_release_memory() {
  using namespace systole::detail;
  if (!isCudaUp())
    return;
  const OutsideCapture outside;
  idleMemory().forgetEarlierContexts();
  idleMemory().shrinkTo(0);
  releaseStagingMemory();
}
