// A min/max test is a test of a cell's key against the best so far, such as `most < a[i]`.
#pragma once

#include "systole/IR/Recurrence.h"

namespace systole {

/// The carry's next value, with one min/max test for each cell: where several keys challenge the best in turn, they
/// first meet each other. `forgets` is set to the cells in which a NaN replaces the best before the last key does.
Expr withOneMinMaxTest(const Carry &carry, Expr &forgets);

} // namespace systole
