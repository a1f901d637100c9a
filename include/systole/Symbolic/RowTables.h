// Tables of row pointers while a region is executed. `rows[y]` becomes a pointer `y * pitch` bytes into one array, and
// the call makes that true; see the runtime's rows.h.
//
// A table that only constants subscript, or `t % 2`, holds separate arrays instead. Which kind one is shows only once
// the region has run, so it is run again with the tables that were found.
#pragma once

#include "systole/IR/Region.h"
#include "systole/Symbolic/Address.h"

namespace systole {

class RowTables {
public:
  /// Names that hold from one run of a region to the next.
  using Keys = std::set<std::string>;

  explicit RowTables(Keys known = {}) : known_(std::move(known)), found_(known_) {}
  const Keys &found() const { return found_; }

  /// The pointer steps over entries of this size, which may hold pointers.
  void noteEntries(Expr pointer, std::int64_t bytes);
  /// The object is a std::vector.
  void noteVector(Expr object);
  /// A counter has picked an entry of this table.
  void noteJagged(Expr table);

  /// The pointer at this address. Empty if that is in no table of rows.
  Expr read(const Address &address, Site site);
  /// An Unknown for a difference of pointers that depends on where the rows lie. Otherwise empty.
  Expr checkDistance(Expr a, Expr b, Type type, Site site) const;

  /// Gives the region its tables, and those that it exchanges the same pitches.
  void finish(Region &region) const;

private:
  const RowTable *tableOf(Expr array) const;
  bool holdsPitch(Expr e) const;
  RowTable &tableFor(Expr entries, RowTable::Level level);

  Keys known_, found_;
  std::map<Expr, std::int64_t> entryBytes_;
  std::set<std::pair<Expr, std::int64_t>> vectors_; // a table, and where its entries hold one
  std::map<Expr, Expr> ends_;                       // of vectors, by their first elements
  std::map<std::pair<Expr, std::int64_t>, RowTable> tables_;
};

} // namespace systole
