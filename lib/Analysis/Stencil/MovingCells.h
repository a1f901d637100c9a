// Restates a statement whose cell moves from step to step as a nest over its whole path, under a mask:
//
//   u[y0][1 + t] += pulse[t]     becomes     for x in 1..1 + steps: if (x == 1 + t) u[y0][x] += pulse[t]
//
// A straight path is then a hole in the march, and a slanted one a masked stage. See test/differential/probes.c.
#pragma once

#include "Strides.h"
#include "systole/IR/Polynomial.h"

namespace systole {

/// `strides` are those of the field that it writes. Nothing if its cell stays, or if the data moves it.
std::optional<MaskedNest> alongItsPath(const Plan &plan, const Nest &nest, const std::vector<Polynomial> &strides,
                                       Expr step);

/// Whether a guard is the mask of such a nest.
bool followsAPath(Expr guard, Expr step);

} // namespace systole
