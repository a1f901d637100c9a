// A min/max test is a test of a cell's key against the best so far, such as `most < a[i]`.
#pragma once

#include "systole/IR/Recurrence.h"

namespace systole {

struct MergedTests {
  Expr next;
  Expr forgets; // the cells in which a NaN replaces the best before the last key does
};

/// The carry's next value, with one min/max test for each cell: where several keys challenge the best in turn, they
/// first meet each other.
MergedTests withOneMinMaxTest(const Carry &carry);

} // namespace systole
