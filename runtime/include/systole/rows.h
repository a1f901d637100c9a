// A table of row pointers, such as a `float **` or a vector of vectors, as one array with a pitch. Rows that are evenly
// spaced are used where they are. Others are gathered into a dense copy, and what changes there goes back to them.
#pragma once

#include <systole/call.h>

namespace systole {

namespace detail {
struct TableState;
}

/// Where a table's entries hold their pointers.
struct TableLevel {
  Index entryBytes, offset;
};

class RowTable {
public:
  /// A volume has two levels. Pitches count `unit` bytes, and no load or store takes fewer than `element`.
  RowTable(Call &call, const char *name, const void *table, std::initializer_list<TableLevel> levels, Index unit,
           Index element, bool isWritten);

  /// The subscripts at this level include the sums of subscript * stride in the box. After the last level come the
  /// bytes of a row.
  void reaches(int level, Box box);
  /// The entries up to `end` are vectors. Fails the call unless all are as long as the first.
  void requireEqualRows(const void *end);

  /// Gives the tables the same pitches. It comes before any Array.
  static void arrange(std::initializer_list<const RowTable *> tables);

  /// Where the element would be whose subscripts are all zero.
  void *origin() const;
  Index pitch(int level) const;

private:
  Call *call_;
  detail::TableState *state_; // owned by the call
};

} // namespace systole
