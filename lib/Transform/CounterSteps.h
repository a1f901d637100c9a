// How far each counter moves a read, also behind a border rule. For `in[clamp(y + j * d, 0, h - 1) * w + x]`, that is
// {x: 1} in the address, and {y: 1, j: d} in the clamp.
#pragma once

#include "systole/IR/Polynomial.h"

namespace systole {

using CounterSteps = std::map<Expr, Polynomial>;

/// One for the address, and one for each subscript within it.
std::vector<CounterSteps> counterStepsOf(Expr bytes);

} // namespace systole
