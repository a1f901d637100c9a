// All the device memory that the runtime owns. What is released is kept, so that the next call allocates nothing, and
// is reused only on the same stream, where the work that still uses it comes first.
#pragma once

#include "address.h"
#include "report.h"

#include <utility>

namespace systole::detail {

struct DeviceAllocation {
  void *memory = nullptr;
  Index bytes = 0;
  int device = 0;
  cudaStream_t stream = nullptr;
  unsigned long long streamId = 0;
  unsigned long long contextId = 0; // changes when cudaDeviceReset frees the memory
  bool captured = false;            // it belongs to a graph, which may run at any time
};

/// At least `bytes` bytes, aligned to 256, for work on the thread's stream. Unless it `isNeeded`, a full device gives
/// none.
DeviceAllocation acquireMemory(Site site, const char *name, Index bytes, bool isNeeded = true);
void releaseMemory(const DeviceAllocation &allocation) noexcept;

/// Frees the idle memory past the share of the device that the runtime may keep.
void trimIdleMemory();

class DeviceBuffer {
public:
  DeviceBuffer() = default;
  DeviceBuffer(Site site, const char *name, Index bytes) : allocation_(acquireMemory(site, name, bytes)) {}
  DeviceBuffer(DeviceBuffer &&other) noexcept : allocation_(std::exchange(other.allocation_, {})) {}
  DeviceBuffer &operator=(DeviceBuffer other) noexcept { return std::swap(allocation_, other.allocation_), *this; }
  ~DeviceBuffer() {
    if (allocation_.memory)
      releaseMemory(allocation_);
  }

  static DeviceBuffer ifFree(Site site, const char *name, Index bytes) {
    DeviceBuffer buffer;
    buffer.allocation_ = acquireMemory(site, name, bytes, false);
    return buffer;
  }

  explicit operator bool() const { return allocation_.memory != nullptr; }
  void *get() const { return allocation_.memory; }
  Address address() const { return addressOf(get()); }
  Index bytes() const { return allocation_.bytes; }
  int device() const { return allocation_.device; }
  unsigned long long context() const { return allocation_.contextId; }

private:
  DeviceAllocation allocation_;
};

} // namespace systole::detail
