// A region that is one step of a loop which stays on the host, because it prints, say, or tests a residual:
//
//   while (change > tolerance) { change = sweep(u, v); swap(u, v); printf(...); }
//
// Its launcher can make any number of steps, so that the runtime may put calls off and then make them in passes. That
// rests on a guess of how the next call's inputs follow from this one's, which the runtime checks. See the runtime's
// Backlog, and test/differential/postponed_steps.cpp.
#pragma once

#include "systole/IR/Region.h"

namespace systole {

/// What the front end has seen of the loop around a region.
struct LoopContext {
  Site site;
  /// The assignments between two calls, in order. Those of one entry happen at once.
  std::vector<std::vector<LiveOut>> assignments;
  bool readsResults = false; // The host needs what the kernels compute, such as a residual, in every step.
  bool exchanges = false;    // ghost cells, before every step
  std::string obstacle = {}; // to merging its steps
};

struct HostLoop {
  struct Input {
    Expr now, next;
  };

  /// A value that the host works out in each step, such as `sin(time)`. The runtime keeps them all in an array.
  struct Series {
    Expr array, value;
  };

  /// For steps between exchanges of ghost cells. The runtime gives the Params; see FreeGridSizes.h.
  struct Grid {
    struct Layers {
      std::int64_t before, after;
      bool operator==(const Layers &) const = default;
    };
    /// Around a rank's own cells, for each axis. Empty if there is no such access.
    using Margin = std::vector<Layers>;
    struct Array {
      Expr given, source, next;
      std::int64_t cellBytes;
      Margin read, written; // It is read only if what it held before the step matters.
    };
    struct Axis {
      Expr first, end, givenEnd;
      std::map<Expr, Expr> extents = {}; // of the arrays, each with the given one; none for the outermost axis
    };
    std::vector<Array> arrays;
    std::vector<Axis> axes;
    std::vector<Expr> values; // that all ranks must share
  };

  Expr steps; // a Param that the runtime gives
  std::optional<Grid> grid;
  std::vector<Series> series;
  std::vector<Input> inputs;
  bool looksAhead = false; // A pass runs before its steps are asked for, and keeps the results of each.
};

} // namespace systole
