#include "Probes.h"

#include "Fields.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// A wrap or a clamp counts for more than any offset.
size_t intricacyOf(const Polynomial &address) {
  constexpr size_t kForAWrap = 100;
  const bool wraps = address.hasAtom([](Expr atom) { return !atom.is(Op::Counter) && !isInvariant(atom); });
  return 1 + address.terms().size() + (wraps ? kForAWrap : 0);
}

Polynomial stepOf(const Access &access, Expr counter) {
  return expandAddress(access.bytes).extractFactorOf(counter).dividedBy(bytesOf(access.type));
}

/// Whether it makes pixels of arrays that have an element for each.
bool interleaves(const Nest &nest, const std::set<Expr> &arrays) {
  return pixelOf(nest) && std::ranges::none_of(accessesOf(nest.body, {}), [&](const Access &access) {
           return !access.writes && arrays.contains(access.array) &&
                  std::ranges::any_of(nest.counters(), [&](Expr counter) {
                    const std::int64_t step = stepOf(access, counter).asConstant().value_or(0);
                    return step > 1 && step <= kMaxChannels;
                  });
         });
}

} // namespace

std::optional<std::vector<Polynomial>> pixelOf(const Nest &nest) {
  std::vector<Access> stores = accessesOf(nest.body, {});
  std::erase_if(stores, [](const Access &access) { return !access.writes; });
  const auto isApart = [&](const Access &store) {
    return isData(store.bytes) || !(expandAddress(store.bytes) - expandAddress(stores[0].bytes)).asConstant();
  };
  if (stores.empty() || std::ranges::any_of(stores, isApart))
    return std::nullopt;
  std::vector<Polynomial> outer, along;
  for (const Expr counter : nest.counters()) {
    const Polynomial step = stepOf(stores[0], counter);
    const std::int64_t channels = step.asConstant().value_or(INT64_MAX);
    if (std::abs(channels) < 2)
      return std::nullopt;
    (channels > 0 && channels <= kMaxChannels ? along : outer).push_back(Polynomial::atom(counter));
  }
  if (along.size() != 1)
    return std::nullopt;
  outer.push_back(along[0]);
  return outer;
}

bool subsamples(const Nest &nest, const std::set<Expr> &arrays) {
  const std::vector<Access> accesses = accessesOf(nest.body, {});
  return !nest.body.stores.empty() && std::ranges::any_of(nest.counters(), [&](Expr counter) {
    const auto isAlongRows = [&](const Access &access) { return !access.writes || stepOf(access, counter) == 1; };
    return std::ranges::all_of(accesses, isAlongRows) && std::ranges::any_of(accesses, [&](const Access &access) {
             return arrays.contains(access.array) && stepOf(access, counter).asConstant().value_or(0) > 1;
           });
  });
}

bool isOwnElement(const Access &read, const Body &body) {
  return std::ranges::any_of(body.stores, [&](const Store &store) {
    return store.array == read.array && store.value.type() == read.type &&
           (expandAddress(store.bytes) - expandAddress(read.bytes)).isZero();
  });
}

std::set<Expr> findRecords(const std::vector<Launch> &launches, const std::set<size_t> &lists, const Repeat *loop) {
  const auto isList = [&](const Launch &launch) {
    return lists.contains(static_cast<size_t>(&launch - launches.data()));
  };
  size_t axes = 0;
  std::set<Expr> fields, read, written;
  for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
    fields.insert(ring.roles.begin(), ring.roles.end());
  written = fields;
  for (const Launch &launch : launches) {
    axes = std::max(axes, isList(launch) ? 0 : launch.nest.loops.size());
    for (const Access &access : accessesOf(launch.nest.body, {}))
      if (access.writes)
        written.insert(access.array);
  }
  for (const Launch &launch : launches) {
    // One thread makes all the stores of an entry, or of a pipeline's cell, and so it may add to its own element.
    const bool mayAdd = loop ? isList(launch) && !launch.is<Scatter>() : subsamples(launch.nest, written);
    for (const Access &access : accessesOf(launch.nest.body, {}))
      if (!access.writes && !(mayAdd && isOwnElement(access, launch.nest.body)))
        read.insert(access.array);
  }
  for (const Launch &launch : launches)
    if ((!loop || launch.nest.loops.size() == axes) && !isList(launch) && !subsamples(launch.nest, written) &&
        (loop || !interleaves(launch.nest, written)))
      std::ranges::transform(launch.nest.body.stores, std::inserter(fields, fields.end()), &Store::array);

  std::set<Expr> records, others;
  const auto readsField = [&](const std::vector<Expr> &roots) {
    return std::ranges::any_of(collect(roots, Op::Load), [&](Expr e) { return fields.contains(e[0]); });
  };
  for (const Launch &launch : launches) {
    // One channel of a pixel may be a constant, as an alpha often is.
    const bool allProbe = subsamples(launch.nest, fields) || (isList(launch) && !launch.is<Scatter>()) ||
                          (!loop && interleaves(launch.nest, written) && readsField(expressionsOf(launch.nest.body)));
    for (const Store &store : launch.nest.body.stores) {
      const bool isRecord = (allProbe || readsField({store.value})) && !store.array.is(Op::Temporary) &&
                            !fields.contains(store.array) && !read.contains(store.array);
      (isRecord ? records : others).insert(store.array);
    }
  }
  std::erase_if(records, [&](Expr array) { return others.contains(array); });
  return records;
}

std::optional<Access> centreOf(const Body &body, const std::function<bool(Expr)> &isField) {
  Substitution middles;
  for (const Expr fold : collect(expressionsOf(body), Op::Fold))
    middles[fold[0]] = convert(fold[0].type(), binary(Op::Max, fold[0][0], index(0)));
  std::vector<Access> accesses = accessesOf(body, {});
  for (Access &access : accesses)
    access.bytes = substitute(access.bytes, middles);
  const auto best = std::ranges::min_element(accesses, {}, [&](const Access &access) {
    return std::pair(!isField(access.array), access.writes ? 0 : intricacyOf(expandAddress(access.bytes)));
  });
  return best != accesses.end() && isField(best->array) ? std::optional(*best) : std::nullopt;
}

void requireOwners(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests,
                   const std::set<Expr> &records, Expr step) {
  std::vector<Access> stores;
  for (const Nest &nest : nests)
    std::ranges::copy_if(accessesOf(nest.body, nest.loops), std::back_inserter(stores),
                         [&](const Access &access) { return access.writes && records.contains(access.array); });
  for (auto [array, group] : byArray(stores)) {
    const int unit = unitOf(plan.arrays.at(array));
    std::vector<Polynomial> addresses;
    std::set<Expr> counters;
    for (Access &store : group) {
      if (step)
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
            return place->loads || (step && dependsOn(place, step) && place->variables.size() > 1);
          });
      const isl::set own = preconditions.overall(layout.touchedBy(store).may);
      if (mixesSteps || (written && !preconditions.assumeEmpty(written->intersect(own))))
        throw Obstacle{fmt::format("line {} may store to an element of '{}' that {} has stored from another cell",
                                   store.site.line, array->name, step ? "an earlier step" : "an earlier statement")};
      written = written ? written->unite(own) : own;
    }
    assumeDistinct(preconditions, array->name, strides, layout, {written.value()});
  }
}

} // namespace systole
