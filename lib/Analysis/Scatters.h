// The scatters that a region may have: a list of sources beside a stencil, `for (s) u[at[s]] += pulse[t]`, and the
// updates of Histograms.h.
#pragma once

#include "systole/Analysis/RotatingBuffers.h"

#include <algorithm>

namespace systole {

/// Whether it is a write whose place nothing bounds in advance.
bool isScattered(Model &model, const Access &access, const Plan &plan);

/// The arrays and roles that are scattered into.
struct Scatters {
  std::set<Expr> arrays;
  std::set<Expr> lists; // those that a stencil uses

  bool hasList(const std::set<Expr> &some) const {
    return std::ranges::any_of(some, [&](Expr array) { return lists.contains(array); });
  }
};

/// `accesses` are those of the statements. Refuses any other scatter.
Scatters findScatters(Model &model, const std::vector<Statement> &statements, const std::vector<Access> &accesses,
                      const RotatingBuffers &buffers, const Plan &plan);

/// For each store, a load of its element, under those of its conditions that do not ask that array.
std::vector<Expr> placesOf(const Body &body);

Launch launchOfScatter(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const Knowledges &knowledge,
                       const Plan &plan);

/// Lets any thread make the stores of such a launch, which commute, if the GPU has atomics for their types.
void freeItsOrder(Launch &launch, const Plan &plan);

} // namespace systole
