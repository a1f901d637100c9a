// Axes, offsets and array accesses, as the stencil compiler speaks of them.
#pragma once

#include "systole/IR/Expr.h"

#include <array>

namespace systole {

/// A Tap's operands, and a nest's first three axes. Further axes are batches.
enum Axis : std::uint8_t { kLane, kMarch, kMiddle };
constexpr std::array kAxes = {kLane, kMarch, kMiddle};

/// Both ends included.
struct Reach {
  int min = 0, max = 0;

  int width() const { return max - min + 1; }
  void include(Reach other) { *this = {std::min(min, other.min), std::max(max, other.max)}; }
  Reach operator+(Reach other) const { return {min + other.min, max + other.max}; }
  bool operator==(const Reach &) const = default;
};

/// The values that an offset takes as the folds around it run.
std::optional<Reach> reachOf(Expr offset);

/// Offsets from a cell, by Axis.
struct Cone : std::array<Reach, 3> {
  void include(const Cone &other) {
    for (const Axis axis : kAxes)
      at(axis).include(other.at(axis));
  }
  Cone operator+(Cone other) const {
    for (const Axis axis : kAxes)
      other.at(axis) = other.at(axis) + at(axis);
    return other;
  }
  bool isPoint() const { return *this == Cone{}; }
  int radius() const {
    int most = 0;
    for (const Reach &reach : *this)
      most = std::max({most, -reach.min, reach.max});
    return most;
  }
};

/// [first, end) along each axis.
using Sides = std::vector<std::pair<Expr, Expr>>;

/// The elements array[origin + rate * lane + strides[kMarch] * march + strides[kMiddle] * middle].
struct Stream {
  Expr array;
  Type type;
  Expr origin;                 // may depend on batch counters
  std::array<Expr, 3> strides; // in elements; that of the lane axis is the constant `rate`
  int rate = 1;
};

} // namespace systole
