// The arrays of consecutive nests as fields over common coordinates, and the stores as stages that update them.
#pragma once

#include "systole/Polyhedral/Accesses.h"

#include <span>

namespace systole {

/// Thrown while a Chain is built, with the reason for --explain.
struct Obstacle {
  std::string reason;
};

/// By Axis.
using Coordinates = std::vector<Polynomial>;

/// One array, or all the roles of a ring.
struct Field {
  std::vector<Expr> arrays;
  Type type;
  std::vector<Polynomial> strides; // in elements, largest first
  bool written = false;
  bool covered = false;           // each read is of what an earlier one of these nests has stored
  bool hasUntouchedCells = false; // in the box of a guarded store, that the nests may neither read nor write

  Coordinates coordinatesOf(Expr bytes) const;
  Stream streamOf(Expr array) const;
};

/// Where a store goes, as its nest runs.
struct Placement {
  Coordinates cell;
  std::map<Expr, std::pair<size_t, Polynomial>> counters; // each is this axis less this offset
  Sides domain;
  bool isThin() const { return counters.size() < cell.size(); }
};

class Fields {
public:
  Fields(Model &model, const Plan &plan, std::span<const Command> launches, const Repeat *loop);

  size_t axes() const { return axes_; }
  /// Nothing for an array that is only read, and not over these coordinates.
  const Field *find(Expr array) const;
  const std::vector<Field> &all() const { return fields_; }
  /// That different coordinates of a written field are different elements.
  Expr distinct() const { return distinct_; }
  /// The box around what a guarded store may write.
  const Sides &boxOf(const Store &store) const { return guarded_.at({store.array, store.bytes, store.guard}); }
  Placement place(const Nest &nest, const Store &store) const;

private:
  void examine(Model &model, Field &field, const std::vector<Access> &accesses);

  Expr step_; // the counter of the time loop
  size_t axes_ = 0;
  std::vector<Field> fields_;
  Expr distinct_;
  std::map<std::array<Expr, 3>, Sides> guarded_; // by array, place and guard
};

} // namespace systole
