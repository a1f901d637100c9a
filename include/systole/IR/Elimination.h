// Takes a loop's counter out of a condition, by Fourier-Motzkin elimination.
#pragma once

#include "systole/IR/Expr.h"

namespace systole {

/// Like conjunctsOf, but it also splits `!(a || b)`, as a `continue` leaves it.
std::vector<Expr> factsIn(Expr condition);

/// Exactly when some trip of the counter's loop meets the condition. For n in [0, 9), `0 <= x + n && x + n < w` gives
/// `0 <= x + 8 && x < w && 0 < w`. Empty unless each fact with the counter bounds it, with a coefficient of one.
Expr holdsInSomeTrip(Expr condition, Expr counter);

} // namespace systole
