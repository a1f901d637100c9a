// The state of the block that is running.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <vector>

namespace systole::emulator {

struct Fiber;

/// One bit for each lane of a warp.
using Lanes = std::uint32_t;

/// Where a thread waits, and for which lanes. Threads meet only if all of this agrees.
struct Rendezvous {
  const char *operation;
  const char *file;
  int line;
  Lanes mask;

  bool operator==(const Rendezvous &other) const {
    return operation == other.operation && file == other.file && line == other.line && mask == other.mask;
  }
};

struct Thread {
  uint3 index;
  unsigned source; // the lane that a shuffle reads
  Fiber *fiber;    // null unless it has waited and not yet exited
  Rendezvous rendezvous;
  std::uint64_t given, received;
};

/// A present lane that is in none of the three states is running or has exited.
struct Warp {
  Lanes present;
  Lanes ready, waitingForLanes, waitingForBlock;
  std::array<Thread, warpSize> threads;
};

using Block = std::vector<Warp>;

inline unsigned firstLane(Lanes lanes) { return __builtin_ctz(lanes); }
inline unsigned lastLane(Lanes lanes) { return warpSize - 1 - __builtin_clz(lanes); }

} // namespace systole::emulator
