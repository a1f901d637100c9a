// Restates each read of a field by its offsets from the cell that is written, and proves that they are small.
#pragma once

#include "Placements.h"

namespace systole {

class Offsets {
public:
  Offsets(Preconditions &preconditions, const Fields &fields) : preconditions_(preconditions), fields_(fields) {}

  struct Restated {
    Body body;                  // as in an Update
    std::map<Expr, Cone> reads; // by array
  };
  Restated restate(const Placement &placement);

  /// The cells along an axis, if some read so far goes round from one end of them to the other.
  const std::optional<std::pair<Expr, Expr>> &periodOf(size_t axis) const { return periods_.at(axis); }

private:
  struct Offset {
    Expr value;
    Reach reach;
  };

  /// All that the fields touch.
  struct Grid {
    isl::multi_pw_aff extents; // from the first cell to the last
    std::optional<Box> box;
  };

  const Grid &grid();
  std::optional<Offset> nearOffset(const Nest &nest, const Polynomial &offset, Expr guard, size_t axis);
  std::optional<Offset> wrappedOffset(const isl::set &values, const Polynomial &offset, size_t axis);

  Preconditions &preconditions_;
  const Fields &fields_;
  std::optional<Grid> grid_;
  std::array<std::optional<std::pair<Expr, Expr>>, 3> periods_;
};

} // namespace systole
