// The interior of a nest as a graph with constant offsets.
//
// In the interior every clamp, wrap and guard at the border has been decided, so a read is a Tap:
// "the element of this stream at these offsets from the cell". The few cells outside it, the rim,
// run the nest's own body, one per thread. No border rule needs code of its own.
#pragma once

#include "systole/IR/Nest.h"

#include <array>

namespace systole {

/// A Tap's operands, and a nest's first three axes. Further axes are batches.
enum Axis : std::uint8_t { kLane, kMarch, kMiddle };

/// Both ends included.
struct Reach {
  int min = 0, max = 0;
  int width() const { return max - min + 1; }
  void include(Reach other) { min = std::min(min, other.min), max = std::max(max, other.max); }
};

/// The elements array[origin + rate * lane + strides[kMarch] * march + strides[kMiddle] * middle].
struct Stream {
  Expr array;
  Type type;
  Expr origin;                 // may depend on batch counters
  std::array<Expr, 3> strides; // in elements; that of the lane axis is the constant `rate`
  int rate = 1;
};

struct Input : Stream {
  std::array<Reach, 3> reach; // of its taps; along the lanes in elements, not cells
  Reach shuffledRows;         // the middle offsets that have taps in other lanes' cells
  // Only in a Chain:
  Expr value = {};                  // if it is computed, not loaded
  int age = 0;                      // its taps are no older than this, and its value is
  std::optional<size_t> keeps = {}; // the domain outside which it is what the array holds

  // The elements beyond a cell's own that it reads.
  int left() const { return std::max(0, -reach[kLane].min); }
  int right() const { return std::max(0, reach[kLane].max - rate + 1); }
};

struct Output : Stream {
  std::vector<Expr> values; // one for each of a cell's `rate` elements
  // Only in a Chain:
  std::vector<size_t> domains = {}; // where it is stored
  std::optional<size_t> feeds = {}; // the input that it is in the next iteration
};

/// [first, end) along each axis.
using Sides = std::vector<std::pair<Expr, Expr>>;

struct Dataflow {
  std::vector<Expr> axes; // counters, by Axis
  bool isChain = false;
  bool hasRim = false;
  Expr hasInterior;
  Sides interior;

  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Store> stores; // those that are masked or strided, and so are made cell by cell
  std::vector<Expr> terms;   // as in a Body
};

/// What its outputs and stores are made from.
std::vector<Expr> resultsOf(const Dataflow &dataflow);
/// The same, and the values of its computed inputs.
std::vector<Expr> expressionsOf(const Dataflow &dataflow);
/// The values that an offset takes as the folds around it run.
std::optional<Reach> reachOf(Expr offset);

std::string toString(const Dataflow &dataflow);
/// Throws std::logic_error if a tap lies outside the reach of its input.
void verify(const Dataflow &dataflow);

} // namespace systole
