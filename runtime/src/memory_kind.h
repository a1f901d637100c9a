// Which side of the bus an address is on.
#pragma once

#include "report.h"

#include <cstdint>

namespace systole::detail {

enum class Memory : std::uint8_t { Host, Managed, Device };

/// Pinned memory counts as the host's: a kernel could use it in place, but would cross the bus for every tap.
inline Memory memoryOf(Site site, const char *name, const void *pointer) {
  cudaPointerAttributes attributes{};
  checkCuda(site, cudaPointerGetAttributes(&attributes, pointer), "locate", name);
  if (attributes.type == cudaMemoryTypeDevice)
    return Memory::Device;
  return attributes.type == cudaMemoryTypeManaged ? Memory::Managed : Memory::Host;
}

} // namespace systole::detail
