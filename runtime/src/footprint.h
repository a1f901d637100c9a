// The bytes of a Box, in a form that does not depend on how its loops were written.
#pragma once

#include "address.h"

#include <array>
#include <optional>
#include <vector>

namespace systole::detail {

constexpr int kMaxAxes = 8;

/// Past any address space, yet small enough that sums of a few offsets cannot overflow.
constexpr Index kMaxOffset = Index{1} << 58;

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
};

bool isEmpty(Box box);

/// Nothing if the box, which must not be empty, reaches past kMaxOffset or has too many axes.
std::optional<Footprint> footprintOf(Box box, Index elementBytes);

/// Adds to a union of footprints. Those that differ only by runs that touch, such as colour channels, become one.
void addFootprint(std::vector<Footprint> &footprints, Footprint added);

Interval hull(const std::vector<Footprint> &footprints);

} // namespace systole::detail
