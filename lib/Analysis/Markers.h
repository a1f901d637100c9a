// The kernels that set marks ahead of the stores; see systole/Analysis/Marks.h.
#pragma once

#include "systole/Analysis/RotatingBuffers.h"

namespace systole {

/// Whether the stored value, or the decision to store it, is always made from the element's old value.
bool usesOldValue(const Store &store);

/// Whether a value is known before the region starts, and is cheap beside it.
bool isForeseeable(Expr e, const Plan &plan);

/// Keeps only the first `turns` trips of each loop whose counter matters only for which array has which role, as
/// `inRoles` shows. Gives the condition that the loops which it drops altogether have a trip.
Expr shortenUnusedLoops(Nest &nest, const Nest &inRoles, std::int64_t turns);

/// What a marker stores in place of `value`.
Expr markFor(Expr value);

/// Adds a marker for the nest's stores to the `masked` arrays, or notes in the plan that none can foresee them.
void addMarker(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const std::set<Expr> &masked,
               const Knowledges &knowledge, const RotatingBuffers &buffers, Plan &plan);

} // namespace systole
