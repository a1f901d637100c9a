// How often a loop runs, from its condition and its induction variables.
#pragma once

#include "systole/IR/Expr.h"

#include <map>
#include <set>

namespace systole {

/// A variable that starts at `initial` and gains `step` in each iteration.
struct Induction {
  Expr initial, step;
};
using Inductions = std::map<Expr, Induction>;

struct TripCount {
  Expr trips;   // I64; below zero means none
  Expr entered; // `trips` is right only where this holds; elsewhere there are none
  Expr endless; // the counter starts past the value that `!=` waits for
};

/// `varying` has every variable of the loop, induction or not.
std::optional<TripCount> countTrips(Expr condition, const Inductions &inductions, const std::set<Expr> &varying);

} // namespace systole
