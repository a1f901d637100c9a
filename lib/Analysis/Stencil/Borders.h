// A stage's reads as offsets from its cell, and what its tests and offsets are far from the border.
#pragma once

#include "Fields.h"

namespace systole {

/// How far a read lies from the cell along one axis.
struct Offset {
  Expr value;               // in the nest's counters
  std::vector<int> choices; // if a border rule changes it: its value in the interior, then those elsewhere
};

struct Borders {
  Store store;                                 // with tap loops written out, if a border rule needs that
  std::map<Expr, std::vector<Offset>> offsets; // of each load that is near the cell
  std::map<Expr, bool> tests;                  // what these are in the interior
  Sides interior;
};

Borders bordersOf(Model &model, const Fields &fields, const Nest &nest, const Store &store, const Placement &placement);

} // namespace systole
