// Which buffers of a field carry values into a time step or a pipeline, and which are overwritten before they are read.
//
// In `v = f(u); swap(u, v)`, only u need be stored between passes. The last step then runs on its own, to leave v as
// the source does. If each step first fills the ghost cells of u, it takes two steps to rewrite all of v.
#pragma once

#include "Placements.h"

namespace systole {

struct Lifetime {
  bool isRead = false; // some cell that the nests write is read before it is written
  /// The steps after which all such cells have been written, if they are sure to be.
  std::optional<int> stepsToOverwrite;
};

class Lifetimes {
public:
  Lifetimes(Preconditions &preconditions, const Field &field, const std::vector<Placement> &placements, Expr step);

  Lifetime of(Expr array);
  /// Whether cells are read that the nests never write.
  bool readsUnwrittenCells();
  /// Whether the box around a guarded store has cells that may stay as they are.
  bool hasGaps() const;
  /// Whether it has cells that the source may neither read nor write.
  bool hasUntouchedCells() const;

private:
  struct Use {
    Expr array;
    bool writes;
    isl::set may, must;
  };

  bool leaves(bool countsReads) const;
  /// Those of the cells that a step is not sure to write or, if reads count, to touch.
  isl::set restOf(isl::set cells, bool countsReads) const;

  Preconditions &preconditions_;
  const Field &field_;
  std::vector<Use> uses_; // in the source's order
  isl::set written_;
  std::vector<isl::set> guardedBoxes_;
};

} // namespace systole
