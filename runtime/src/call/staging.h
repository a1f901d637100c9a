// Copies between host and device memory. One thread cannot move pageable memory as fast as the bus, so for a large copy
// several threads fill or empty a ring of pinned slots, while the calling thread keeps the bus busy with the others.
#pragma once

#include "host_memory.h"

namespace systole::detail {

/// Both give the footprint's bytes, and no others, to the other side. The host's memory is in use until the stream has
/// been waited for. Holes in it are left out, and so is whatever equals the device's snapshot `before`.
cudaError_t copyToDevice(Address device, Address host, Interval bytes, bool mayHaveHoles = false);
cudaError_t copyToHost(Address host, Address device, const Footprint &footprint, Snapshot before = {});

struct Copy {
  cudaMemcpyKind kind;
  Address host, device;
  Footprint footprint;
  bool mayHaveHoles = false;
  Snapshot before = {};
};

/// The same, through the ring whatever the size. A copy to the device must be contiguous.
cudaError_t copyStaged(const Copy &copy, int threads);

void releaseStagingMemory();

} // namespace systole::detail
