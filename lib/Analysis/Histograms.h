// Scattered stores that may be made in any order: `++bins[v]`, `most[k] = max(most[k], v)`, `seen[v] = 1`. See
// histograms.cpp.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// One for each of the body's stores to the array. Nothing unless they all commute, and nothing else reads the array.
std::optional<std::vector<Scatter::Change>> changesTo(Expr array, const Body &body);

} // namespace systole
