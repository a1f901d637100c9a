// The bytes of a Box, in a form that does not depend on how its loops were written.
#pragma once

#include "address.h"

#include <array>
#include <memory_resource>
#include <optional>
#include <vector>

namespace systole::detail {

constexpr int kMaxAxes = 8;

/// Past any address space, yet small enough that sums of a few offsets cannot overflow.
constexpr Index kMaxOffset = Index{1} << 58;

constexpr Interval kEverywhere{0, 2 * kMaxOffset};

struct Axis {
  Index count, stride;
};

/// A run of `runBytes` bytes at `offset`, repeated along each axis. Strides ascend and exceed the run, counts
/// exceed one, and axes that continue the run or each other are merged.
struct Footprint {
  Index offset = 0;
  Index runBytes = 0;
  int rank = 0;
  std::array<Axis, kMaxAxes> axes{};

  Interval hull() const;
  Index bytes() const;
  /// The same bytes, counted from address zero.
  Footprint at(Address base) const { return {static_cast<Index>(base + offset), runBytes, rank, axes}; }

  /// One step along the outermost axis, and the steps whose hulls meet `window`.
  Footprint slice(Index step) const { return {offset + step * axes[rank - 1].stride, runBytes, rank - 1, axes}; }
  Interval slicesMeeting(Interval window) const;
};

using Footprints = std::pmr::vector<Footprint>;

inline Footprint footprintOf(Interval run) { return {run.begin, run.size()}; }

bool isEmpty(Box box);

/// Nothing if the box, which must not be empty, reaches past kMaxOffset or has too many axes.
std::optional<Footprint> footprintOf(const Range *ranges, size_t count, Index elementBytes);
inline std::optional<Footprint> footprintOf(Box box, Index elementBytes) {
  return footprintOf(box.begin(), box.size(), elementBytes);
}

/// Adds to a union of footprints. Those that differ only by runs that touch, such as colour channels, become one.
void addFootprint(Footprints &footprints, Footprint added);

/// Adds to `parts` the part of `footprint` that lies in `window`.
void clip(const Footprint &footprint, Interval window, Footprints &parts);

Interval hull(const Footprints &footprints);

} // namespace systole::detail
