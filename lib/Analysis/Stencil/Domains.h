// Where each statement of a fusion is alike from cell to cell, and what becomes of it there:
//
//   for y in 1..n-1, x in 1..n-1     sweeps the grid, and has an interior within its cells
//   for y in 1..n-1, x = 0           is narrow: only the rim runs it, and the march keeps away
//   for y in y0..y1, x in x0..x1     is a masked stage, if another nest sweeps its field
#pragma once

#include "Placements.h"

namespace systole {

/// The least or the greatest of some bounds, with those that differ by a constant decided.
class Extremum {
public:
  explicit Extremum(Op op) : op_(op) {}
  void add(Expr bound);
  Expr value() const;

private:
  Op op_;
  std::vector<Polynomial> bounds_;
};

/// The cells that some boxes have in common.
class Intersection {
public:
  explicit Intersection(size_t axes) : firsts_(axes, Extremum(Op::Max)), ends_(axes, Extremum(Op::Min)) {}
  void narrowTo(size_t axis, Expr first, Expr end);
  /// To the cells whose cones lie in `box`.
  void narrowTo(const Sides &box, const Cone &cone = {});
  /// `box` has a range for each loop.
  void narrowTo(const Placement &placement, const Box &box);
  Sides sides() const;

private:
  std::vector<Extremum> firsts_, ends_;
};

class Domains {
public:
  Domains(const Sample &sample, const Fields &fields, const std::vector<Placement> &placements, size_t mainNest);

  /// `box` is that of one of its stores, or of its terms.
  bool isNarrow(const Placement &placement, const Sides &box) const;
  /// For a placement with stores that are not narrow: narrows `interior`, and returns where in it the stores are made.
  Expr maskOf(const Placement &placement, const std::vector<Expr> &axes, Intersection &interior) const;

private:
  bool isNearEdge(Expr inner, Expr edge, int inwards) const;
  bool sweeps(const Sides &box) const;

  const Sample &sample_;
  const Fields &fields_;
  Sides main_;
  std::set<const Field *> swept_;
};

} // namespace systole
