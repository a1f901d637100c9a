// Builds a Wavefront: finds the skew, and turns reads into taps of what the arrays held, or of earlier results.
#pragma once

#include "Carries.h"
#include "systole/Analysis/Launches.h"

namespace systole {

/// In iterations, in the order in which the loops run.
struct Distance {
  int lines = 0, cells = 0;
  auto operator<=>(const Distance &) const = default;
};

/// Says that a read is of the element that a store writes this far before it; after it, if that is negative.
struct Link {
  Access store, read;
  Distance distance;

  bool isOf(Expr load) const { return load[0] == read.array && load[1] == read.bytes && load.type() == read.type; }
  bool isFrom(const Store &other) const { return other.array == store.array && isSamePlace(other.bytes, store.bytes); }
};

struct Lines {
  NestLoop lines, cells;
  std::vector<Expr> batches;
  Separated parts;
  std::vector<Link> links = {};

  /// Nothing unless the address moves evenly with both counters.
  std::optional<Wavefront::Grid> gridOf(Expr array, Expr bytes, Type type, const Plan &plan) const;
  /// Whether the two addresses are that far apart in every cell, also beyond the edge, and near enough for registers.
  bool isEven(const Link &link, const Plan &plan) const;
};

Wavefront buildWavefront(Model &model, const Lines &lines, const Plan &plan, const Knowledges &knowledge);

} // namespace systole
