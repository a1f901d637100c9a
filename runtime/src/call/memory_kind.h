// Which side of the bus an address is on.
#pragma once

#include "address.h"
#include "stream.h"

#include <cstdint>

namespace systole::detail {

enum class Memory : std::uint8_t { Host, Managed, Device };

struct Whereabouts {
  /// Pinned memory counts as the host's: a kernel could use it in place, but would cross the bus for every tap.
  Memory memory = Memory::Host;
  /// Where kernels find it. Null for pageable memory, which no work that is still on a stream can touch.
  const void *onDevice = nullptr;
};

Whereabouts whereaboutsOf(Site site, const char *name, const void *pointer);

inline Memory memoryOf(Site site, const char *name, const void *pointer) {
  return whereaboutsOf(site, name, pointer).memory;
}

/// How far device or managed memory goes on without a gap from the byte `inside`, up to the ends of `wanted`. All count
/// from `base`.
Interval allocatedAround(Site site, Address base, Index inside, Interval wanted);

} // namespace systole::detail
