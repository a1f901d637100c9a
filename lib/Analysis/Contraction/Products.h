// The steps by which a nest is found to be a Contraction. Each has a file of its own, which says more.
#pragma once

#include "systole/IR/Build.h"
#include "systole/IR/Plan.h"

#include <span>

namespace systole {

/// A launch in which serial loops around `c += ...` have become folds.
struct FoldedLaunch {
  Launch launch;
  Expr touches; // whether the source makes its one store at all; not yet part of the store's guard

  static std::optional<FoldedLaunch> of(Launch launch);
  /// With the work of the launch just before or after it, if that has the same cells and they stay independent.
  std::optional<FoldedLaunch> joined(const Launch &neighbour, bool isBefore) const;
  Launch finish() const;
};

/// A sum with its operands told apart, before any mapping has been chosen.
struct Product {
  Contraction parts;            // whose operands' values are as the source has them
  std::array<Expr, 2> guards;   // each operand's share of the condition under which a term is added
  Expr applies = boolean(true); // otherwise an operand would stray, with no span to hold it back
};

/// The ways to read some sum of a nest as a product, best first.
std::vector<Product> productsOf(const Launch &launch, bool mayRegroupFloats);
/// If each step just adds a product of both operands, its other factors. A subtraction has a factor of -1.
std::optional<std::vector<Expr>> factorsOf(const Contraction &parts);

/// The same product as a window of weights that slides over the left operand.
std::optional<Product> asWindow(const Product &product, Expr laneAxis, bool mayRegroup);

/// A finished window whose weights differ from image to image, for the march.
StageGraph graphOfWindow(Contraction product, const Launch &launch, const Plan &plan);

/// Gives the operands types that tensor cores take, or says why they have none.
std::optional<Refusal> fitTensorCores(Product &product, TensorMode mode, const Plan &plan);
/// Leaves to each step what is cheap to do there, so that an operand can be copied as it lies in memory.
void exposeLoads(Product &product, const Plan &plan);
/// `value` where `condition` holds and otherwise zero, as a load's own guard if it can be.
Expr masked(Expr value, Expr condition, const Plan &plan);
/// The same value, with each `condition ? a[i] : 0` at its top made into a guarded load.
Expr withGuardsForZeros(Expr value, const Plan &plan);

/// Makes one operand independent of the other's counters. False if that cannot be made safe.
bool separateGuards(Product &product, size_t side, const Launch &launch);
/// Whether `condition` holds for some values of the counters, outermost first.
Expr holdsAnywhere(Expr condition, const std::vector<Expr> &counters);
/// Drops from the guards of loads what depends on these counters. True if there was any.
bool dropGuardsOn(Expr &value, std::span<const Expr> counters);
/// Takes out of `condition` that this loop has an iteration, and returns what it took.
Expr takeEntryTest(Expr &condition, Expr counter);
bool dependsOnAny(Expr e, std::span<const Expr> counters);

/// Orders the axes, and works out how each operand is best copied.
void layOut(Contraction &contraction, const Plan &plan, bool mayRegroup);

} // namespace systole
