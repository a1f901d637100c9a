// When a loop on the host exchanges ghost cells in every step, and its steps may still merge.
//
// At each exchange the ranks vote. If all have just made the same step with the same scalars, each can work out what
// its neighbours would have sent, so the exchange is put off with the steps, and made once for many of them; see
// strips.h. Whatever makes a rank catch up needs no other rank. That one then loses the next vote, and all exchange as
// the program says.
//
// A step whose vote is still to come runs on the program's arrays, since a neighbour's may have differed.
#pragma once

#include "strips.h"

#include <memory>
#include <set>

namespace systole::detail {

class Backlog;
struct Step;

/// What a launcher says of a step that treats all cells alike.
struct GridStep {
  /// One of its pointers. The next step has `next` in that place.
  struct Role {
    Address array, next;
    Index cellBytes;
    std::optional<Margin> read, written; // It is read only if its earlier contents matter.
  };
  std::vector<Role> roles;
  std::array<Interval, 3> cells = {};
  std::array<std::set<Index>, 3> extents = {};
  int dimensions = 0;
  std::vector<std::uint64_t> values;
};

class Halos {
public:
  Halos(systole_scope &scope, Backlog &backlog) : scope_(scope), backlog_(backlog) {}

  /// Collective. False if the exchange must be made now.
  bool putOff(const systole_ranks &ranks, const std::vector<Address> &arrays, Index cellBytes);
  /// Whether another step may wait along with those that do.
  bool admitStep() const { return !strips_ || unexchanged_ == 0; }
  void noteStep(const Step &step);
  bool areDeep() const { return strips_ != nullptr; }
  /// Runs these steps, and leaves the arrays as the program would have them.
  void finish(const std::vector<Step> &steps);

  // For a call that is being made again, perhaps on a strip:
  bool isOnAStrip() const { return strip_ != nullptr; }
  Address standInFor(Address array) const;
  /// The cells that it has along an axis, between its ghost cells.
  std::optional<Index> countAlong(int axis) const;
  Index ghosts() const { return ghosts_; }

private:
  using Roles = std::uint32_t;

  std::vector<std::uint64_t> ballotFor(const systole_ranks &ranks, const std::vector<Address> &arrays,
                                       Index cellBytes) const;
  bool start(const systole_ranks &ranks);
  void runPass(const systole_ranks &ranks);
  void runOnStrips(const Strips &strips, const Step *first, size_t count);

  systole_scope &scope_;
  Backlog &backlog_;
  std::set<Address> exchanged_;  // since the last step
  std::set<const void *> grids_; // of those
  Roles pattern_ = 0;            // what was exchanged before the last step
  Roles unexchanged_ = 0;        // the part of that which the next step still awaits
  bool isHopeless_ = false;
  bool wereInVain_ = false; // No step has waited on the last deep halos.

  std::unique_ptr<Strips> strips_;
  const void *grid_ = nullptr;
  Index ghosts_ = 0;
  Strips::Fields owed_ = 0, owedLast_ = 0; // those whose exchanges have been put off; the latter since the last step
  const Strips *running_ = nullptr;
  const Strips::Strip *strip_ = nullptr;
};

} // namespace systole::detail
