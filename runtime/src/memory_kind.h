// Which side of the bus an address is on.
#pragma once

#include "stream.h"

#include <cstdint>

namespace systole::detail {

enum class Memory : std::uint8_t { Host, Managed, Device };

/// Pinned memory counts as the host's: a kernel could use it in place, but would cross the bus for every tap.
inline Memory memoryOf(Site site, const char *name, const void *pointer) {
  cudaPointerAttributes attributes{};
  checkCuda(site, cudaPointerGetAttributes(&attributes, pointer), "locate", name);
  if (attributes.type == cudaMemoryTypeDevice && !attributes.devicePointer)
    raiseError(site, quoted(name) + " is on GPU " + std::to_string(attributes.device) +
                         ", which this thread's current one, " + std::to_string(currentDevice(site)) +
                         ", cannot reach");
  if (attributes.type == cudaMemoryTypeDevice)
    return Memory::Device;
  return attributes.type == cudaMemoryTypeManaged ? Memory::Managed : Memory::Host;
}

} // namespace systole::detail
