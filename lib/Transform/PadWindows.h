// One kernel for a range of window sizes. Each tap loop runs over the widest, and skips the taps outside its own:
//
//   for i in [max(x - r, 0), x + r]: f(i)    becomes    for i in [x - 7, x + 7]: if (i >= 0 && |i - x| <= r) f(i)
//
// All offsets are then constants, and the tests of r go the same way in every lane. See runtime_radius.cpp.
#pragma once

#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

namespace systole {

/// Its value far from the border: `x - r` for `max(x - r, 0)`.
Expr unclipped(Expr root);

/// The same within a tap loop. If that counts offsets and not cells, `max(-r, -x)` is `-r`.
Expr unclippedFor(Expr counter, Expr root);

/// The trips of a tap loop far from the border, where its clipping `min` and `max` do nothing.
Polynomial unclippedTrips(Expr counter);
/// The same, if they are constant.
std::optional<std::int64_t> widthOf(Expr counter);

/// Pads the windows to the widths that they have with `widest` for their sizes. Gives the condition that each is no
/// wider, over half as wide, and short by at most `slack`. That is false if it cannot tell where one lies.
Expr padWindows(Region &region, const Substitution &widest, std::int64_t slack);

} // namespace systole
