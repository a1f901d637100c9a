// Boxes of a rank's cells, and the memory that holds them. There are always three axes, of which the last is
// contiguous.
#pragma once

#include "../call/footprint.h"
#include "../call/report.h"

#include <functional>

struct systole_scope;

namespace systole::detail {

struct GridBox {
  std::array<Interval, 3> along;

  Index cells() const;
};

GridBox intersection(GridBox a, const GridBox &b);

/// A dense array of all the cells of a box.
struct Subarray {
  Address memory;
  GridBox box;
  Index cellBytes;

  Index bytes() const { return box.cells() * cellBytes; }
  Footprint footprintOf(const GridBox &part) const;
  Interval addressesOf(const GridBox &part) const { return detail::addressesOf(memory, footprintOf(part).hull()); }
};

/// Copies the cells of `part` that both hold, on the thread's stream.
void copyCells(Site site, const Subarray &to, const Subarray &from, const GridBox &part);

/// Gives `use` the device's copy of one of the program's arrays, to read or to write `part` of it. False if it has
/// none. `known` is what is sure to exist.
bool useOnDevice(Site site, systole_scope *scope, const Subarray &array, const GridBox &known, const GridBox &part,
                 bool writes, const std::function<void(const Subarray &)> &use);

} // namespace systole::detail
