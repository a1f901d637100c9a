// The cells that a fused kernel's march leaves out, as the source's own statements on patches of its fields.
//
// Nothing here knows a border rule. A statement keeps its bounds, guards and clamps, and only its addresses change:
//
//   u[y * w + max(x - 1, 0)]    becomes    u[tap(max(x - 1, 0) - x, 0)]
//   u[y * w + (x + 1) % w]      becomes    u[tap(1, 0)], and patches wrap around along x
//
// See test/differential/time_loop_borders.cpp.
#pragma once

#include "systole/IR/Nest.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Stream.h"

namespace systole {

/// Sources or receivers whose cells are not a box. A kernel finds each entry's cell before the first pass.
struct List {
  std::vector<NestLoop> loops; // over the entries
  Stream field;
  Expr element, isUsed; // an entry's place in that field, and whether it has one
  Cone spread = {};     // of what it touches around that
};

/// Those stores of a nest that go to one cell. The address of each access to a field is a Tap, counted from that cell.
struct Update {
  Body body; // its counters are the graph's axes
  Sides domain;
  Cone later = {};               // how far the updates after it read what it writes, within one time step
  bool waits = false;            // for those before it
  bool observes = false;         // It has terms, or stores to a record. So only the patch that owns a cell runs it.
  std::optional<List> list = {}; // Its cells are then those of the entries, which must lie in `domain`.
};

/// A patch of an array that some update writes, or of one role of a ring.
struct Buffer : Stream {
  bool isLoaded = false;
  std::optional<Sides> overwritten = {}; // cells that need not be loaded
  std::vector<Sides> stored = {};        // none unless it is an output
  bool hasFringes = false;               // as in an Output
};

struct Rim {
  std::vector<Buffer> buffers;
  std::vector<Update> updates;
  Cone step, walls; // as in the runtime's RimShape
  Sides touched;    // a box around all accesses; exactly one period along an axis that wraps
  std::array<bool, 3> wraps = {};
  std::vector<Sides> avoided; // what the statements write that are not in the graph: walls, ghost cells, point sources
  bool readsOutputs = false;  // as they were before the pass

  int cellBytes() const;
};

} // namespace systole
