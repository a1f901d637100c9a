// Gives rows and columns to statements that index a field flatly, from the strides of the nests that sweep it:
//
//   u[source] += pulse[t]                has the cell (source % w, source / w)
//   for i in 0..w * h: u[i] = v[i]       becomes for y, x: u[y * w + x] = v[y * w + x]
//
// See test/differential/flat_copies.cpp and probes.c.
#pragma once

#include "systole/IR/Plan.h"
#include "systole/IR/Polynomial.h"

namespace systole {

/// By array, for those that the deepest nests touch. The largest comes first.
std::map<Expr, std::vector<Polynomial>> stridesOfSweeps(const std::vector<Nest> &nests, const Repeat *loop);

/// Returns what that assumes. `loop` is their time loop, if any.
Expr splitFlatIndices(std::vector<Nest> &nests, const Repeat *loop);

} // namespace systole
