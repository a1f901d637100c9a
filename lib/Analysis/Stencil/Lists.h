// Sources and receivers whose cells are not a box, since the data, a spacing in a variable or the step decides on them:
//
//   for s: u[at[s]] += pulse[t]
//   for r: traces[t * receivers + r] = u[depth * w + first + r * spacing]
//
// They are in no graph. Each entry has one cell, and touches only that or its neighbours. See
// test/differential/lists.cpp.
#pragma once

#include "Domains.h"
#include "Patches.h"

namespace systole {

/// The positions of those launches that are lists.
std::set<size_t> findLists(const std::vector<Launch> &launches, const Repeat &loop);

struct PlacedList {
  PlacedUpdate placed;
  std::vector<Placement> reads; // They stand for it in Lifetimes: it may read any cell that a sweep writes.
};

/// `sweepOf` gives a placement with the one store that goes to all the cells of a field. Throws an Obstacle.
PlacedList placeList(const Nest &nest, const Fields &fields, const std::set<Expr> &written, Expr step,
                     const std::function<std::optional<Placement>(const Field &)> &sweepOf);

} // namespace systole
