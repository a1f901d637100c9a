// A typical cell: the middle of a nest whose sizes are large and whose margins are small.
//
// It settles questions that only bear on speed, such as which side of `x < w - 1` is the interior.
// Whatever it suggests is then proved or checked, so an odd sample costs time, never a result.
#pragma once

#include "systole/IR/Rewrite.h"

#include <map>
#include <set>

namespace systole {

class Sample {
public:
  /// What to take for scalars that are in no bound: another image's size, or a border's width.
  enum Others : std::uint8_t { Large, Small };

  /// `shifts` are small in any case.
  Sample(const std::vector<Expr> &counters, Others others, std::set<Expr> shifts = {});

  /// Enlarges the sizes of finer grids: `min(2 * x + 1, w - 1)` shows that `w` is twice the number of cells.
  Sample &noteFinerGrids(const std::vector<Expr> &roots);

  std::optional<std::int64_t> valueOf(Expr e, const Substitution &moved = {}) const;
  /// Whether the loops' bounds alone, and the sizes of finer grids, give `e` its value.
  bool isSize(Expr e) const;
  /// What a large scalar is in a grid with sides of `size`: that, or its square if it counts the cells of all rows.
  Expr valueAt(Expr scalar, std::int64_t size) const;

private:
  void noteScalars(Expr e, bool enlarges);
  void noteCount(Expr quotient, const std::vector<Expr> &counters);

  std::set<Expr> sizes_, margins_;
  std::map<Expr, size_t> sidesOfCounts_; // how many sizes each is divided by
  std::map<Expr, std::int64_t> rates_;   // of the finer grids' sizes
  Others others_;
};

} // namespace systole
