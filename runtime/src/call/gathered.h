// The dense copy of a table's rows. To the rest of the runtime it is a host array like any other.
#pragma once

#include "footprint.h"
#include "report.h"

#include <functional>
#include <memory>
#include <vector>

namespace systole::detail {

/// The rows that a loop may touch.
struct Rows {
  std::vector<Interval> reach;   // the subscripts at each level, and then the bytes of a row
  std::vector<Address> pointers; // in the order of their subscripts

  Interval bytes() const { return reach.back(); }
  /// Of the row with this number, from an origin with these pitches in bytes.
  Index offsetOf(size_t row, const std::vector<Index> &pitches) const;
};

class Gathered {
public:
  /// The pitches are in bytes.
  Gathered(Site site, const char *name, Address table, Rows rows, std::vector<Index> pitches, Index elementBytes);

  Address table() const { return table_; }
  const Rows &rows() const { return rows_; }
  const std::vector<Index> &pitches() const { return pitches_; }
  Index granule() const { return granule_; }
  Address origin() const { return origin_; }
  /// Those of the copy.
  Interval addresses() const { return addressesOf(addressOf(dense_.data()), {0, static_cast<Index>(dense_.size())}); }

  bool overlapsItself() const;
  bool overlaps(Address base, const Footprint &footprint) const;
  bool overlaps(const Gathered &other) const;

  /// Stores the elements of the copy that have changed, and tells of each row that had some.
  void scatter(const std::function<void(Interval)> &onStored);

  bool isNewer = false; // than the rows

private:
  Address table_;
  Rows rows_;
  std::vector<Index> pitches_;
  Index granule_;
  std::vector<Address> starts_; // of the rows' bytes, sorted
  std::vector<char> dense_, before_;
  Address origin_;
};

using GatheredRows = std::vector<std::shared_ptr<Gathered>>;

} // namespace systole::detail
