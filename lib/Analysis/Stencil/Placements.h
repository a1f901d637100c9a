// A nest's stores, grouped by the cell that they go to. A loop that fills all four walls has four such groups.
// The terms of a reduction are a group of their own, and so is each store to a record.
#pragma once

#include "Fields.h"

namespace systole {

struct Placement {
  /// The cell's coordinate along `axis` is sign * counter + offset.
  struct Counter {
    size_t axis;
    int sign;
    Polynomial offset;
  };

  size_t source; // which nest
  Nest nest;     // with these stores alone
  Coordinates cell;
  std::map<Expr, Counter> counters = {};
  Sides domain = {};
  std::vector<Sides> boxes = {}; // around what each store may write
  size_t phase = 0;              // The groups of one phase may run at once.
  bool observes = false;         // It writes no field, and so has no boxes.
  bool isListed = false;         // It stands for a list, which touches only some of its cells.
};

/// Those that a store would write without its guard.
isl::set cellsOf(Preconditions &preconditions, const Field &field, const Placement &placement, Store store);

/// In an order in which they may run.
std::vector<Placement> placeStores(Preconditions &preconditions, const Fields &fields, const std::vector<Nest> &nests,
                                   Expr step);

} // namespace systole
