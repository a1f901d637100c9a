// How often a loop runs, from its condition and its induction variables.
//
// The closed form treats both sides of each test as straight lines in the trip. In the source they live in types that
// wrap, so the form comes with what it assumes. `for (unsigned i = 0; i < n; i += 2)` has (n + 1) / 2 trips, assuming
// that n < UINT_MAX. See loop_heads.c.
#pragma once

#include "systole/IR/Region.h"

#include <map>
#include <set>

namespace systole {

/// A variable that starts at `initial` and gains `step` in each iteration.
struct Induction {
  Expr initial, step;
  bool wraps = false;     // rather than overflow, which no valid program does
  bool isPointer = false; // then it stands for an offset, which is never extreme
};
using Inductions = std::map<Expr, Induction>;

struct LoopHead {
  Expr condition;
  const Inductions &inductions;
  const std::set<Expr> &varying; // every variable of the loop, induction or not
  bool hasOtherExit;             // so a test that never fails may be no mistake
  bool isInTrial;                // so variables of outer loops may yet turn out to be counters
};

struct TripCount {
  Expr trips;                       // I64; below zero means none
  Expr entered;                     // `trips` is right only where this holds; elsewhere there are none
  std::vector<Check> assumed;       // wherever it is entered; the call can check each
  std::map<Expr, Expr> firsts = {}; // I64; plainer forms of variables' first values, right if there is a trip
  std::set<Expr> straight = {};     // the variables that are thus known not to wrap
};

/// Nothing if there is no closed form, or if it would assume what the call cannot check.
std::optional<TripCount> countTrips(const LoopHead &head);

} // namespace systole
