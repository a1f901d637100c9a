#pragma once

#include "address.h"
#include "report.h"

#include <cinttypes>
#include <memory>

namespace systole::detail {

struct FreeDeviceMemory {
  void operator()(void *memory) const { cudaFree(memory); }
};

using DeviceBuffer = std::unique_ptr<void, FreeDeviceMemory>;

inline DeviceBuffer allocate(Site site, const char *name, Index bytes) {
  trace(site, "alloc %s, %" PRId64 " bytes", name, bytes);
  void *memory = nullptr;
  checkCuda(site, cudaMalloc(&memory, bytes), "allocate device memory for", name);
  return DeviceBuffer(memory);
}

} // namespace systole::detail
