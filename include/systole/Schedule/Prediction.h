// How fast a kernel should run on its plan's target, on a grid that fills it.
#pragma once

#include "systole/IR/Expr.h"
#include "systole/Target/Target.h"

namespace systole {

struct Fusion;
struct Launch;
struct Plan;

/// For a fold whose length is known only at the call.
constexpr int kAssumedTrips = 8;

enum class Bound : std::uint8_t { Memory, Instructions, TensorCores, ScatteredAccesses };

/// The amounts are for one cell of one time step.
struct Prediction {
  const Target *target = nullptr;
  bool isPerTerm = false;    // of a product's sum instead, whose length is known only at the call
  bool isRoofline = false;   // the lower of the two ceilings, since the scheduler has no model of this kernel
  bool assumesTrips = false; // it rests on kAssumedTrips
  double bytes = 0;          // to and from device memory
  double operations = 0;     // on data; an FMA is one
  double shuffles = 0;
  double haloWaste = 0; // the share of the cells that a tile takes in and does not store
  double peak = 0;      // of such operations
  Bound bound = Bound::Memory;
  double speed = 0; // in cells each second

  /// In cells each second; infinite if there is nothing to move, or to compute.
  double memoryCeiling() const { return target->bytesPerSecond / bytes; }
  double arithmeticCeiling() const { return peak / operations; }
};

/// Nothing for a kernel with a single thread.
std::optional<Prediction> predict(const Launch &launch, const Plan &plan);
Prediction predict(const Fusion &fusion, const Plan &plan);

struct CountedRead {
  Expr read; // a Load or a Tap
  double times;
};
/// How often a cell makes each read in these expressions.
std::vector<CountedRead> countReads(const std::vector<Expr> &roots);
/// What the kernel of a launch evaluates for each cell, under its mapping.
std::vector<Expr> cellExpressionsOf(const Launch &launch);

} // namespace systole
