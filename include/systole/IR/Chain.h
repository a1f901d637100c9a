// Consecutive nests as one Dataflow: a pipeline, or one iteration of a time loop.
//
// Its arrays are fields over common coordinates. Each store makes a new version of its field, which is an Input with
// a value, and later reads are taps of that version. Tiles overlap, so that none needs another's results. There is no
// rim: the values hold for every cell, but each test for a border is under the condition that the tile is at an edge,
// so that the other tiles run a loop without any.
#pragma once

#include "systole/IR/Dataflow.h"

namespace systole {

struct Chain {
  Dataflow dataflow; // a tile within its interior, and clear of `avoided`, is not at an edge
  std::vector<Sides> domains;
  std::vector<size_t> avoided; // domains of border loops and point sources
  Expr applies;                // otherwise the nests run one by one
  std::vector<Site> sites;     // of the nests

  std::vector<std::array<Reach, 3>> cones; // by input: the cells of it that one cell of the outputs depends on
  std::vector<Expr> unstored;              // arrays that are written, but are no output
  std::vector<Expr> rewritten;     // arrays in which it stores their old values to cells that the source never touches
  bool needsLastIteration = false; // run one by one, since it alone writes what the passes leave out
  bool hasSideTiles = false;       // whose border is the same in every row, and which get a march of their own

  std::array<Reach, 3> cone() const {
    std::array<Reach, 3> all;
    for (const std::array<Reach, 3> &one : cones)
      for (const Axis axis : {kLane, kMarch, kMiddle})
        all.at(axis).include(one.at(axis));
    return all;
  }
  int reach(Axis axis) const { return std::max(-cone().at(axis).min, cone().at(axis).max); }
};

} // namespace systole
