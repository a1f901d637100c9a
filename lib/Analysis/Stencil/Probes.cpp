#include "Probes.h"

#include "Fields.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

size_t depthOf(const Nest &nest) { return nest.loops.size(); }

/// `flat` as whole strides and a rest.
Polynomial splitBy(const std::vector<Polynomial> &strides, Expr flat, Expr &assumed) {
  Polynomial parts;
  for (const Polynomial &stride : std::span(strides).first(strides.size() - 1)) {
    assumed = both(assumed, less(index(0), stride.toExpr()));
    const Expr divisor = binary(Op::Max, stride.toExpr(), index(1));
    parts += Polynomial::atom(binary(Op::Div, flat, divisor)) * stride;
    flat = binary(Op::Rem, flat, divisor);
  }
  return parts + Polynomial::atom(flat);
}

} // namespace

std::set<Expr> findRecords(const std::vector<Launch> &launches, const Repeat &loop) {
  size_t axes = 0;
  for (const Launch &launch : launches)
    axes = std::max(axes, depthOf(launch.nest));
  std::set<Expr> fields, read;
  for (const Ring &ring : loop.rings)
    fields.insert(ring.roles.begin(), ring.roles.end());
  for (const Launch &launch : launches)
    for (const Access &access : accessesOf(launch.nest.body, {}))
      if (!access.writes || depthOf(launch.nest) == axes)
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

Expr splitFlatIndices(std::vector<Nest> &nests, const Repeat &loop) {
  const Nest main = std::ranges::max(nests, {}, depthOf);
  const std::vector<Expr> sizes = hostScalarsOf(main.counters());
  std::map<Expr, std::vector<Polynomial>> strides; // of the arrays that some nest sweeps
  for (const Nest &nest : nests)
    for (const Access &access : depthOf(nest) == depthOf(main) ? accessesOf(nest.body, {}) : std::vector<Access>{})
      for (const Expr array : access.writes ? rotationOf(access.array, &loop) : std::vector<Expr>{})
        strides.try_emplace(array,
                            stridesOf({expandAddress(access.bytes).dividedBy(bytesOf(access.type))}, nest.counters()));

  Expr assumed = boolean(true);
  const auto split = [&](Expr array, Expr bytes, Type type) {
    if (!strides.contains(array) || bytes->loads)
      return bytes;
    const Polynomial address = expandAddress(bytes).dividedBy(bytesOf(type));
    const std::vector<Polynomial> subscripts = subscriptsOf(address, strides.at(array));
    Polynomial flat = coefficientsOf(subscripts.back())[{}];
    flat += -flat.constantTerm();
    const Expr rest = flat.toExpr();
    // With a row of its own, as in u[y0 * w + x0], it is a column. So is one that the sizes give, as in u[w - 1].
    if (!std::ranges::all_of(std::span(subscripts).first(subscripts.size() - 1),
                             [](const Polynomial &row) { return row.asConstant().has_value(); }) ||
        std::ranges::includes(sizes, hostScalarsOf({&rest, 1})))
      return bytes;
    return ((address - flat + splitBy(strides.at(array), rest, assumed)) * bytesOf(type)).toExpr();
  };
  Rewriter splitReads(
      [&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], split(e[0], e[1], e.type()), e[2]}) : e; });
  for (Nest &nest : nests) {
    if (depthOf(nest) == depthOf(main))
      continue;
    rewriteAll(nest.body, std::ref(splitReads));
    for (Store &store : nest.body.stores)
      store.bytes = split(store.array, store.bytes, store.value.type());
  }
  return assumed;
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
    assumeDistinct(preconditions, array->name, strides, layout.boxAround(written.value()));
  }
}

} // namespace systole
