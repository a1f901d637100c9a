// How far the updates of a rim reach, and so how large its patches must be, and where it needs barriers.
#pragma once

#include "Offsets.h"
#include "systole/IR/Rim.h"

namespace systole {

struct PlacedUpdate {
  Update update;
  size_t phase;               // as in its Placement
  std::map<Expr, Cone> reads; // of the fields
};

/// Gives the rim those updates on which the `results` depend. Returns how far from a cell of those each array is read.
std::map<Expr, Cone> addUpdates(Rim &rim, std::vector<PlacedUpdate> updates, const std::set<Expr> &results,
                                bool repeats);

} // namespace systole
