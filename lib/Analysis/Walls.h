// A ghost layer joins the two ends of a row, as in `f[y * w + w - 2 + k] = f[y * w + 2 + k]`. No split of such
// subscripts into rows and columns is sure to leave the columns within one pitch, and then the call's check would
// always fail. But a wall has few accesses, each a box, so the call can test exactly that its cells are independent.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

/// Adds those tests for a nest that runs `when` this holds. False, with nothing added, for any other kind of nest.
bool checkAsWall(Nest nest, Expr when, Plan &plan);

} // namespace systole
