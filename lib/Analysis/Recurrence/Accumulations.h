// The algebra that shows a carry to be associative.
//
// `if (on[i]) sum -= a[i] * b[i]` is `sum + term` for the term `on[i] ? -(a[i] * b[i]) : 0`. `if (a[i] > most) most =
// a[i], at = i` keeps the best of (a[i], i), where the earlier cell wins a tie.
#pragma once

#include "systole/IR/Recurrence.h"

namespace systole {

struct Grouping {
  /// Rises with the source's order of the cells, from zero up; empty if there is no such number.
  Expr position;
  /// Whether runs of cells are only ever combined in order, so that one of them may discard those before it.
  bool keepsOrder = false;
  /// Whether a carry's floating-point sum or product may round differently, and its best may keep a NaN.
  std::function<bool(const Carry &)> mayRegroup;
};

struct Accumulated {
  Accumulation accumulation;
  std::vector<Expr> terms; // by part

  /// Adds a part that is true if `term` is for any cell, and returns its `left`.
  Expr addAny(const std::string &name, Expr term);
};

std::variant<Accumulated, Refusal> accumulate(const std::vector<Carry> &carries, const Grouping &grouping);

} // namespace systole
