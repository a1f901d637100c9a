// An array as a grid of records. The size of a record is what all that moves in its addresses is a multiple of, and
// what is left over says which member is meant. So a struct, interleaved channels and `a[3 * i + 1]` are all the same.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

struct Records {
  /// An address, taken apart.
  struct Place {
    std::int64_t member; // its offset
    Polynomial record;
  };

  std::vector<Expr> arrays, roles;
  std::int64_t size = 0;
  std::int64_t start = 0;               // of record zero, in bytes
  std::map<std::int64_t, Type> members; // those that are used, by offset
  std::vector<Polynomial> strides;      // in records, largest first
  std::vector<Access> accesses;         // to arrays and roles
  std::string obstacle;                 // why it is not such a grid

  bool hasStructs() const { return members.size() > 1 || size > bytesOf(members.begin()->second); }
  Place placeOf(Expr bytes) const;
  /// The inverse of placeOf, from the subscripts of a record.
  Expr addressOf(const std::vector<Expr> &subscripts, std::int64_t member) const;
  /// The same access, with the record's number for its address and without the tests of data in its guard.
  Access inRecords(Access access) const;
};

/// In order, and with those that give the live-outs their values.
std::vector<Access> allAccessesOf(const Region &region);

/// Of each array that is not a table, in the order of the plan.
std::vector<Records> recordsOf(const Region &region, const Plan &plan);

/// Writes out the short loops that run over the members of a record.
void unrollMemberLoops(Region &region);

} // namespace systole
