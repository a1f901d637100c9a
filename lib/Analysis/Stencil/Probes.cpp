#include "Probes.h"

#include "Fields.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

std::set<Expr> findRecords(const std::vector<Launch> &launches, const Repeat &loop) {
  size_t axes = 0;
  for (const Launch &launch : launches)
    axes = std::max(axes, launch.nest.loops.size());
  std::set<Expr> fields, read;
  for (const Ring &ring : loop.rings)
    fields.insert(ring.roles.begin(), ring.roles.end());
  for (const Launch &launch : launches)
    for (const Access &access : accessesOf(launch.nest.body, {}))
      if (!access.writes || launch.nest.loops.size() == axes)
        (access.writes ? fields : read).insert(access.array);

  std::set<Expr> records, others;
  for (const Launch &launch : launches)
    for (const Store &store : launch.nest.body.stores) {
      const bool probes =
          std::ranges::any_of(collect(store.value, Op::Load), [&](Expr e) { return fields.contains(e[0]); });
      const bool isRecord =
          probes && !store.array.is(Op::Temporary) && !fields.contains(store.array) && !read.contains(store.array);
      (isRecord ? records : others).insert(store.array);
    }
  std::erase_if(records, [&](Expr array) { return others.contains(array); });
  return records;
}

void requireOwners(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests,
                   const std::set<Expr> &records, Expr step) {
  std::vector<Access> stores;
  for (const Nest &nest : nests)
    std::ranges::copy_if(accessesOf(nest.body, nest.loops), std::back_inserter(stores),
                         [&](const Access &access) { return records.contains(access.array); });
  for (auto [array, group] : byArray(stores)) {
    const int unit = unitOf(plan.arrays.at(array));
    std::vector<Polynomial> addresses;
    std::set<Expr> counters;
    for (Access &store : group) {
      store.loops.insert(store.loops.begin(), {step, false, {}, true});
      addresses.push_back(expandAddress(store.bytes).dividedBy(unit));
      std::ranges::copy(store.counters(), std::inserter(counters, counters.end()));
    }
    const std::vector<Polynomial> strides = stridesOf(addresses, {counters.begin(), counters.end()});
    const Layout layout(preconditions.model(), group, unit);
    std::optional<isl::set> written;
    for (size_t i = 0; const Access &store : group) { // Blocks do not wait for each other's steps.
      const bool mixesSteps =
          std::ranges::any_of(subscriptsOf(addresses[i++], strides), [&](const Polynomial &subscript) {
            const Expr place = subscript.toExpr();
            return place->loads || (dependsOn(place, step) && place->variables.size() > 1);
          });
      const isl::set own = preconditions.overall(layout.touchedBy(store).may);
      if (mixesSteps || (written && !preconditions.assumeEmpty(written->intersect(own))))
        throw Obstacle{
            fmt::format("line {} may store to an element of '{}' that an earlier step has stored from another cell",
                        store.site.line, array->name)};
      written = written ? written->unite(own) : own;
    }
    assumeDistinct(preconditions, array->name, strides, layout, {written.value()});
  }
}

} // namespace systole
