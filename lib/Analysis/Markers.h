// The kernels that set marks ahead of the stores; see systole/Analysis/Marks.h.
#pragma once

#include "systole/Analysis/RotatingBuffers.h"

namespace systole {

/// Whether the stored value, or the decision to store it, is always made from the element's old value.
bool usesOldValue(const Store &store);

/// What a marker stores in place of `value`.
Expr markFor(Expr value);

/// Adds a marker for the nest's stores to the `masked` arrays, or notes in the plan that none can foresee them.
void addMarker(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const std::set<Expr> &masked,
               const Knowledges &knowledge, const RotatingBuffers &buffers, Plan &plan);

} // namespace systole
