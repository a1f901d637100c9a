// The arrays that consecutive nests write, as fields over common coordinates.
#pragma once

#include "Preconditions.h"
#include "systole/IR/Stream.h"

namespace systole {

/// By Axis.
using Coordinates = std::vector<Polynomial>;

/// From largest stride first to lanes, march, middle.
Coordinates byAxis(std::vector<Polynomial> dimensions);

/// One array, or all the roles of a ring.
struct Field {
  std::vector<Expr> arrays;
  Type type;
  std::vector<Polynomial> strides; // in elements, largest first
  Layout layout;
  isl::set touched; // in all cells and steps

  Coordinates coordinatesOf(Expr bytes) const;
  Stream streamOf(Expr array) const;
};

/// Different subscripts in the box around these parts must be different elements. Throws an Obstacle if they cannot be.
void assumeDistinct(Preconditions &preconditions, const std::string &array, const std::vector<Polynomial> &strides,
                    const Layout &layout, const std::vector<isl::set> &parts);

class Fields {
public:
  Fields(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests, const Repeat *loop,
         const std::set<Expr> &records);

  size_t axes() const { return axes_; }
  /// Nothing for an array that is only read, or is a record.
  const Field *find(Expr array) const;
  const Field &of(Expr array) const;
  const std::vector<Field> &all() const { return fields_; }

  /// Which dimension of a field's sets an axis is.
  int dimensionOf(size_t axis) const { return static_cast<int>((axis + axes_ - 1) % axes_); }
  /// An empty box has sides of length zero.
  Sides sidesOf(const Box &box) const;

private:
  size_t axes_ = 0;
  std::vector<Field> fields_;
};

} // namespace systole
