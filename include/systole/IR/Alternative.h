// The ways to run one nest or fusion, between which its launcher chooses. The runtime calls them plans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace systole {

/// As in the runtime's Plan.
struct Alternative {
  enum Kind : std::uint8_t { Fused, Stationary, Sweeps, Parallel };

  Kind kind;
  double cost, latency = 0;
  int depth = 1;                              // A stationary tile's is chosen at the call.
  double costPerLine = 0, latencyPerCell = 0; // of a recurrence, whose lines have a length only at the call
  std::vector<int> cells = {};                // of each thread of a stationary tile, by axis
};

/// None if there is nothing to choose. The first is the one for a large grid.
struct Alternatives : std::vector<Alternative> {
  bool areTimed = true;
  int firstDepth = 0, depthStride = 0; // of stationary passes

  bool has(Alternative::Kind kind) const {
    for (const Alternative &alternative : *this)
      if (alternative.kind == kind)
        return true;
    return false;
  }
};

/// As in the runtime's stationaryThreads().
constexpr int stationaryThreads(size_t axes, size_t axis) {
  return axes == 1 ? 512 : axis == 0 ? 32 : axes == 2 ? 16 : 4;
}

} // namespace systole
