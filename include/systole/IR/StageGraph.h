// The interior of some nests as a graph with constant offsets: of one nest, a pipeline, or one step of a time loop.
//
// In the interior every clamp, wrap and guard at the border has been decided, so a read is a Tap: "that stage's value,
// at these offsets from the cell". A stage is loaded from an array, or computed from earlier stages:
//
//   b[1..n-1] = f(a); c[2..n-2] = g(b)    becomes    stage 0: a;  stage 1: f(tap 0);  output c: g(tap 1);  in 2..n-2
//
// The cells outside the interior, the rim, run the source's own statements, so no border rule needs code of its own.
#pragma once

#include "systole/IR/Rim.h"

namespace systole {

/// Where a warp gets the cells beside its own.
enum class Halo : std::uint8_t {
  Loaded,     // It loads them too, so tiles do not overlap and no lane is idle.
  Recomputed, // Its outermost lanes compute them and store nothing. Along the middle axis, warps exchange them.
  Packed,     // The same for a group of lanes, of which a warp holds several, each in an image of its own.
};

struct Stage : Stream {
  Expr value = {}; // if it is computed, and not loaded
  Site site = {};
  Expr element = {};      // Under Halo::Packed, what is loaded for a cell, by the source's own border rule.
  bool hasBorder = false; // Around the interior it is what its array holds. Only if the graph keeps the border.

  // normalise() sets these:
  Cone reach = {};         // of its window; along the lanes in elements, not cells
  Reach shuffledRows = {}; // the middle offsets that have taps in other lanes' cells
  Cone cone = {};          // the cells of it that one cell of the outputs depends on

  // The elements beyond a cell's own that it reads.
  int left() const { return std::max(0, -reach[kLane].min); }
  int right() const { return std::max(0, reach[kLane].max - rate + 1); }
};

struct Output : Stream {
  std::vector<Expr> values; // one for each of a cell's `rate` elements
  Site site = {};
  std::optional<size_t> feeds = {}; // the stage that it is in the next time step
  bool isStored = true;
  bool hasFringes = false; // It is updated in place, so cells that other blocks read wait in a second array.
};

/// What is the same in all cells of a tile, and so is loaded once, for each trip of the folds around it.
struct Invariant {
  Expr self; // stands for it in the graph
  Expr value;
  std::vector<Expr> counters = {}; // of those folds

  std::int64_t count() const;
};

/// What only a graph under Halo::Packed has. Its axes are an image's two, and its taps have no negative offsets.
struct Packing {
  std::array<Expr, 2> counters = {}; // the nest's own, for those axes
  std::vector<Expr> batches = {};
  Expr isInDoubt = {}; // If zeros stand in for skipped taps: whether that may show, so that a cell must be redone.
};

struct StageGraph {
  std::vector<Expr> axes; // counters, by Axis
  Halo halo = Halo::Loaded;
  bool repeats = false; // it is one step of a time loop
  bool hasRim = false;
  int cellsInWord = 1; // With 2, each value holds a pair of cells, in the halves of a U32.
  Expr hasInterior;
  Sides interior;           // where its outputs are right, after one time step
  bool keepsBorder = false; // Its stages sweep just the interior, and the march takes all of that.

  std::vector<Stage> stages; // the loaded ones first, and each computed one after those that it taps
  std::vector<Output> outputs;
  std::vector<Store> stores; // those that are masked or strided, and so are made cell by cell
  std::vector<Expr> terms;   // as in a Body
  std::vector<Invariant> invariants;
  Packing packing;

  Expr tap(size_t stage, std::vector<Expr> offsets = {}) const;
  const Stage &stageOf(Expr tap) const { return stages.at(static_cast<size_t>(tap->value)); }
  /// Over all stages.
  Cone cone() const;
  bool hasFringes() const;
  /// Whether a block's warps take neighbouring strips, and keep in step, so that only the outermost have fringes.
  bool isSideBySide() const { return hasFringes() && axes.size() <= kMiddle; }
};

/// What its outputs and stores are made from.
std::vector<Expr> resultsOf(const StageGraph &graph);
/// The same, and the values of its computed stages.
std::vector<Expr> expressionsOf(const StageGraph &graph);
void rewriteAll(StageGraph &graph, const std::function<Expr(Expr)> &rewrite);

inline bool isSquareRoot(Expr e) { return e.is(Op::Call) && (e->text == "sqrt" || e->text == "sqrtf"); }
inline bool isDivisionOrRoot(Expr e) { return isFloat(e.type()) && (e.is(Op::Div) || isSquareRoot(e)); }
/// The share of the cells that pass a guard such as `x % 2 == 0`. Other tests count as true.
double densityOf(Expr guard);
/// The offsets that a tap takes as the folds around it run.
Cone coneOf(Expr tap);
/// The same, where it is also taken for some cells beside a lane's own.
Cone reachOfTap(const StageGraph &graph, Expr tap, Cone extraCells);
/// The cells beside its own for which a lane computes a stage itself, since no neighbour will.
Cone extraCellsOf(const StageGraph &graph, const Stage &stage);

/// What a stage's integer sum gains from one cell to the next along the lanes, if that takes under half of its terms:
/// `in@4 - in@-5` for the sum of `in@-4` to `in@4`. Otherwise empty.
Expr slidingStepOf(const StageGraph &graph, const Stage &stage);

/// Fits each stage's window and cone to its taps.
void fitWindows(StageGraph &graph);
/// The same, once the stages that nothing uses are dropped and the others put in order.
void normalise(StageGraph &graph);

std::string toString(const StageGraph &graph);
std::string toString(const Rim &rim);

} // namespace systole
