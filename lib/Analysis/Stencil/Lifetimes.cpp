#include "Lifetimes.h"

#include "MovingCells.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

/// Coalescing takes time with the square of a set's pieces, which isl's count of operations does not show.
isl::set coalesced(const isl::set &set) {
  constexpr unsigned kMaxPieces = 128;
  if (set.n_basic_set() > kMaxPieces)
    throw Obstacle{"their bounds and subscripts are too intricate"};
  return set.coalesce();
}

} // namespace

Lifetimes::Lifetimes(Preconditions &preconditions, const Field &field, const std::vector<Placement> &placements,
                     Expr step)
    : preconditions_(preconditions), field_(field), written_(isl::set::empty(field.touched.space())) {
  std::vector<isl::set> paths;
  for (const Placement &placement : placements)
    for (const Access &access : accessesOf(placement.nest.body, placement.nest.loops)) {
      if (std::ranges::count(field.arrays, access.array) == 0)
        continue;
      preconditions.model().extendBudget();
      const Touched touched = field.layout.touchedBy(access);
      const isl::set may = preconditions.overall(touched.may);
      const bool isOccasional =
          placement.isListed || (step && (dependsOn(access.guard, step) || dependsOn(access.bytes, step)));
      const isl::set must = isOccasional    ? isl::set::empty(may.space())
                            : touched.exact ? may
                                            : preconditions.overall(touched.must);
      if (!access.writes && !uses_.empty() && !uses_.back().writes && uses_.back().array == access.array) {
        uses_.back().may = uses_.back().may.unite(may).coalesce();
        uses_.back().must = uses_.back().must.unite(must).coalesce();
        continue;
      }
      uses_.push_back({access.array, access.writes, may, must});
      if (access.writes)
        written_ = written_.unite(may).coalesce();
      if (access.writes && !isTrue(access.guard)) {
        const std::vector<Store> &stores = placement.nest.body.stores;
        const auto store = std::ranges::find_if(
            stores, [&](const Store &s) { return s.array == access.array && s.guard == access.guard; });
        const bool fillsDomain = placement.boxes[store - stores.begin()] == placement.domain;
        (followsAPath(access.guard, step) ? paths : guardedBoxes_)
            .push_back(fillsDomain ? cellsOf(preconditions, field, placement, *store) : hullOf(may));
      }
    }
  // A moving source is taken to stay among the cells that each step writes.
  for (const isl::set &path : paths)
    preconditions.exclude(restOf(path, false).params());
}

Lifetime Lifetimes::of(Expr array) {
  const std::vector<Expr> &roles = field_.arrays;
  auto role = static_cast<size_t>(std::ranges::find(roles, array) - roles.begin());
  isl::set old = written_, exposed = isl::set::empty(old.space());
  std::optional<int> stepsToOverwrite;
  for (int steps = 1; steps <= std::ssize(roles) && !stepsToOverwrite; ++steps) {
    for (const Use &use : uses_) {
      preconditions_.model().extendBudget();
      if (use.array == roles[role] && use.writes)
        old = coalesced(old.subtract(use.must));
      else if (use.array == roles[role])
        exposed = coalesced(exposed.unite(use.may.intersect(old)));
    }
    if (!preconditions_.typical(exposed).is_empty())
      return {true, {}};
    if (preconditions_.assumeEmpty(old))
      stepsToOverwrite = steps;
    role = (role + roles.size() - 1) % roles.size();
  }
  return {!preconditions_.assumeEmpty(exposed), stepsToOverwrite};
}

bool Lifetimes::readsUnwrittenCells() { return !preconditions_.assumeEmpty(field_.touched.subtract(written_)); }

isl::set Lifetimes::restOf(isl::set cells, bool countsReads) const {
  for (auto use = uses_.begin(); use != uses_.end() && !cells.is_empty(); ++use)
    if (use->writes || countsReads)
      cells = coalesced(cells.subtract(use->must));
  return cells;
}

bool Lifetimes::leaves(bool countsReads) const {
  return std::ranges::any_of(guardedBoxes_, [&](const isl::set &box) { return !restOf(box, countsReads).is_empty(); });
}

bool Lifetimes::hasGaps() const { return leaves(false); }
bool Lifetimes::hasUntouchedCells() const { return leaves(true); }

} // namespace systole
