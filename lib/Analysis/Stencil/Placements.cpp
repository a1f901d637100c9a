#include "Placements.h"

#include "MovingCells.h"
#include "Probes.h"
#include "systole/IR/Build.h"
#include "systole/Polyhedral/Footprints.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// In one iteration.
isl::set meetingOf(const Field &field, const Access &a, const Access &b) {
  return field.layout.touchedBy(a).may.intersect(field.layout.touchedBy(b).may);
}

/// After `f[0] = f[1]`, the front end reads f[n - 2] as `n - 2 == 0 ? f[1] : f[n - 2]`. This drops such tests.
Body withoutCoincidences(Preconditions &preconditions, const Fields &fields, const Nest &nest) {
  std::map<Polynomial, Expr> tests; // by the gap that each compares with zero
  for (const Expr test : collect(expressionsOf(nest.body), Op::Eq))
    if (test[0].type() == Type::I64 && !isData(test))
      tests[toPolynomial(test[0] - test[1], 64)] = test;
  std::vector<Access> accesses = tests.empty() ? std::vector<Access>{} : accessesOf(nest.body, nest.loops);
  for (Access &access : accesses)
    access.guard = boolean(true);
  Substitution never;
  for (const Access &write : accesses)
    for (const Access &read : accesses) {
      if (!write.writes || read.writes || write.array != read.array)
        continue;
      const auto test = tests.find(toPolynomial(read.bytes - write.bytes, 64));
      if (test != tests.end() && !never.contains(test->second) &&
          preconditions.assumeEmpty(meetingOf(fields.of(write.array), write, read)))
        never[test->second] = boolean(false);
    }
  Body body = nest.body;
  Rewriter simplify = substituter(never);
  rewriteAll(body, std::ref(simplify));
  return body;
}

/// Whether a store of `writer` goes to a cell that `other` reads, or else writes, in the same iteration.
bool meets(Preconditions &preconditions, const Fields &fields, const Placement &writer, const Placement &other,
           bool writes) {
  for (const Access &write : accessesOf(writer.nest.body, writer.nest.loops))
    for (const Access &access : accessesOf(other.nest.body, other.nest.loops)) {
      preconditions.model().extendBudget();
      if (write.writes && access.writes == writes && write.array == access.array &&
          !preconditions.assumeEmpty(meetingOf(fields.of(write.array), write, access)))
        return true;
    }
  return false;
}

/// A body makes all of its loads before any store, so a group goes after those that read what it overwrites.
void appendInOrder(Preconditions &preconditions, const Fields &fields, std::vector<Placement> groups,
                   std::vector<Placement> &all) {
  while (!groups.empty()) {
    const size_t phase = all.empty() ? 0 : all.back().phase + 1;
    std::vector<Placement> later;
    for (const Placement &group : groups) {
      const bool waits = std::ranges::any_of(groups, [&](const Placement &other) {
        return &other != &group &&
               (meets(preconditions, fields, group, other, false) || meets(preconditions, fields, group, other, true));
      });
      (waits ? later : all).emplace_back(group).phase = phase;
    }
    if (later.size() == groups.size()) {
      const Store &store = groups.front().nest.body.stores.front();
      throw Obstacle{fmt::format("line {} stores to a cell of '{}' that its nest needs in order to write another cell",
                                 store.site.line, store.array->name)};
    }
    groups = std::move(later);
  }
}

/// `store` is the access that gave it its cell.
void findDomain(Placement &placement, const Access &store, Expr step) {
  const Nest &nest = placement.nest;
  for (size_t axis = 0; axis < placement.cell.size(); ++axis) {
    Polynomial first = placement.cell[axis], last = first;
    for (const Expr counter : nest.counters())
      if (const std::int64_t sign = first.coefficient({counter}); std::abs(sign) == 1) {
        const Polynomial offset = first - Polynomial::atom(counter) * sign;
        if (!placement.counters.emplace(counter, Placement::Counter{axis, static_cast<int>(sign), offset}).second)
          continue;
        first = toPolynomial(counter[0], 64) * sign + offset;
        last = (toPolynomial(counter[1], 64) - 1) * sign + offset;
        if (sign < 0)
          std::swap(first, last);
        break;
      }
    const auto &[from, to] = placement.domain.emplace_back(first.toExpr(), (last + 1).toExpr());
    if (nest.varies(from))
      throw Obstacle{fmt::format("line {} does not {} consecutive cells of '{}'", store.site.line,
                                 store.writes ? "write" : "read", store.array->name)};
    if (step && (dependsOn(from, step) || dependsOn(to, step)))
      throw Obstacle{fmt::format("the cells of '{}' that line {} {} move from step to step", store.array->name,
                                 store.site.line, store.writes ? "writes" : "reads")};
  }
  if (placement.counters.size() != nest.loops.size())
    throw Obstacle{
        fmt::format("the cell of '{}' at line {} does not move with each loop", store.array->name, store.site.line)};
}

/// Whether `part` has gaps, and comes to within a short stride of each side of `all`.
bool isSpreadOver(const isl::set &part, const isl::set &all) {
  constexpr long kLongestStride = 4;
  const isl::set some = part.project_out_all_params(), whole = all.project_out_all_params();
  if (some.is_empty() || !isBounded(whole))
    return false;
  for (int i = 0; i < static_cast<int>(some.tuple_dim()); ++i)
    if (some.dim_min_val(i).sub(whole.dim_min_val(i)).ge(kLongestStride) ||
        whole.dim_max_val(i).sub(some.dim_max_val(i)).ge(kLongestStride))
      return false;
  return !fillsItsBox(part);
}

Sides boxOf(Preconditions &preconditions, const Fields &fields, const Placement &placement, const Store &store,
            Expr step) {
  if (isTrue(store.guard) || followsAPath(store.guard, step))
    return placement.domain;
  const Layout &layout = fields.of(store.array).layout;
  const isl::set written =
      preconditions.overall(layout.touchedBy(accessesOf({{store}}, placement.nest.loops).back()).may);
  // The box around one colour of a board depends on the parity of its sizes, and the loop's own does not.
  const isl::set all = cellsOf(preconditions, fields.of(store.array), placement, store);
  if (isSpreadOver(preconditions.typical(written), preconditions.typical(all)) &&
      preconditions.assumeEmpty(all.subtract(fields.of(store.array).touched)))
    return placement.domain;
  const std::optional<Box> box = layout.boxAround(written);
  if (!box || !isWrittenAsOneBox(written))
    throw Obstacle{
        fmt::format("the cells of '{}' that line {} writes are not one box", store.array->name, store.site.line)};
  return fields.sidesOf(*box);
}

/// A term belongs to the cell that its nest writes, or else to one that it reads. A probe belongs to one that it reads.
Placement placeObserver(const Fields &fields, const Nest &nest, const Body &own, size_t source, Expr step) {
  const auto isField = [&](Expr array) { return fields.find(array) != nullptr; };
  const auto anchor = centreOf(own.stores.empty() ? nest.body : own, isField);
  if (!anchor)
    throw Obstacle{
        fmt::format("the reduction at line {} reads none of the arrays that the steps write", nest.site().line)};
  Placement observer = {source, {nest.loops, own}, fields.of(anchor->array).coordinatesOf(anchor->bytes)};
  observer.observes = true;
  if (const auto pixel = step || nest.loops.size() != fields.axes()
                             ? std::nullopt
                             : pixelOf(observer.nest)) // Its reads may all be clamped.
    observer.cell = byAxis(*pixel);
  findDomain(observer, *anchor, step);
  return observer;
}

} // namespace

isl::set cellsOf(Preconditions &preconditions, const Field &field, const Placement &placement, Store store) {
  store.guard = boolean(true);
  return preconditions.overall(field.layout.touchedBy(accessesOf({{store}}, placement.nest.loops).back()).may);
}

std::vector<Placement> placeStores(Preconditions &preconditions, const Fields &fields, const std::vector<Nest> &nests,
                                   Expr step) {
  std::vector<Placement> all;
  for (size_t source = 0; source < nests.size(); ++source) {
    const Body body = withoutCoincidences(preconditions, fields, nests[source]);
    const auto observe = [&](const Body &own) {
      appendInOrder(preconditions, fields, {placeObserver(fields, nests[source], own, source, step)}, all);
    };
    if (!body.terms.empty())
      observe({{}, body.terms});
    std::vector<Placement> groups;
    const bool isWideRecord = nests[source].loops.size() == fields.axes() && !body.stores.empty() &&
                              std::ranges::none_of(body.stores, [&](const Store &s) { return fields.find(s.array); });
    if (isWideRecord) {
      observe({body.stores});
      continue;
    }
    for (const Store &store : body.stores) {
      if (!fields.find(store.array)) {
        observe({{store}});
        continue;
      }
      const Coordinates cell = fields.of(store.array).coordinatesOf(store.bytes);
      auto group = std::ranges::find(groups, cell, &Placement::cell);
      if (group == groups.end())
        group = groups.insert(group, {source, {nests[source].loops, {}}, cell});
      group->nest.body.stores.push_back(store);
    }
    for (Placement &group : groups) {
      findDomain(group, accessesOf(group.nest.body, {}).back(), step);
      for (const Store &store : group.nest.body.stores)
        group.boxes.push_back(boxOf(preconditions, fields, group, store, step));
    }
    appendInOrder(preconditions, fields, std::move(groups), all);
  }
  return all;
}

} // namespace systole
