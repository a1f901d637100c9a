#include "Markers.h"

#include "Recurrence/Carries.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Intricacy.h"

#include <algorithm>

namespace systole {
namespace {

bool usesCounter(const Nest &nest, Expr counter) {
  const auto uses = [&](Expr e) { return e != counter && dependsOn(e, counter); };
  return std::ranges::any_of(expressionsOf(nest.body), [&](Expr e) { return dependsOn(e, counter); }) ||
         std::ranges::any_of(nest.counters(), uses);
}

/// A time loop marks the same cells again and again. Only its first `turns` trips are kept, or it is dropped, which
/// gives the condition that it has a trip.
Expr shorten(Nest &nest, size_t depth, std::int64_t turns) {
  const NestLoop loop = nest.loops[depth];
  const Expr lower = loop.counter[0], upper = loop.counter[1];
  if (!usesCounter(nest, loop.counter)) {
    nest.loops.erase(nest.loops.begin() + static_cast<std::ptrdiff_t>(depth));
    return less(lower, upper);
  }
  const Expr few = fresh(Op::Counter, loop.counter.type(), loop.counter->name,
                         {loop.descending ? binary(Op::Max, lower, upper - index(turns)) : lower,
                          loop.descending ? upper : binary(Op::Min, upper, lower + index(turns))});
  Rewriter rename = substituter({{loop.counter, few}});
  nest.rewrite(std::ref(rename));
  return boolean(true);
}

/// Leaves out the arrays that the marker reads only in plain ways, and so needs no inspector for.
Knowledges knowledgeFor(const Nest &marker, const Knowledges &ofNest) {
  Knowledges knowledge;
  for (const Expr read : collect(expressionsOf(marker.body), Op::Load))
    if (const auto known = ofNest.find(read[0]);
        known != ofNest.end() && (known->second == Knowledge::Loose || !isTrue(read[2]) || isData(read[1]) ||
                                  !Intricacy(read[1]).suits(Precision::Linear)))
      knowledge.insert(*known);
  return knowledge;
}

} // namespace

bool isForeseeable(Expr e, const Plan &plan) {
  return std::ranges::none_of(collect(e, Op::Fold), [](Expr fold) { return fold->loads; }) &&
         std::ranges::none_of(collect(e, Op::Load),
                              [&](Expr read) { return !read[0].is(Op::Table) && plan.arrays.at(read[0]).written; });
}

Expr shortenUnusedLoops(Nest &nest, const Nest &inRoles, std::int64_t turns) {
  Expr when = boolean(true);
  for (size_t depth = inRoles.loops.size(); depth-- > 0;)
    if (const Expr counter = inRoles.loops[depth].counter;
        isInvariant(counter[0]) && isInvariant(counter[1]) && !usesCounter(inRoles, counter))
      when = both(when, shorten(nest, depth, turns));
  return when;
}

bool usesOldValue(const Store &store) {
  std::vector<Expr> pending = conjunctsOf(store.guard);
  pending.push_back(store.value);
  for (std::set<Expr> seen; !pending.empty();) {
    const Expr e = pending.back();
    pending.pop_back();
    if (!e->loads || !seen.insert(e).second)
      continue;
    if (e.is(Op::Load) && e[0] == store.array && e.type() == store.value.type() && isSamePlace(e[1], store.bytes))
      return true;
    const bool mayShortCircuit = e.type() == Type::Bool && (e.is(Op::And) || e.is(Op::Or));
    if (e.is(Op::Select))
      pending.push_back(e[0]);
    else if (!e.is(Op::Load) && !e.is(Op::Result) && !mayShortCircuit)
      pending.insert(pending.end(), e->operands.begin(), e->operands.end());
  }
  return false;
}

Expr markFor(Expr value) { return integer(integerType(bytesOf(value.type()), false), -1); }

void addMarker(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const std::set<Expr> &masked,
               const Knowledges &knowledge, const RotatingBuffers &buffers, Plan &plan) {
  Nest inRoles = {outer, {}}, marker;
  inRoles.loops.insert(inRoles.loops.end(), nest.loops.begin(), nest.loops.end());
  marker.loops = inRoles.loops;
  std::int64_t turns = 1;
  for (const Store &store : nest.body.stores) {
    const std::vector<Access> writes = buffers.toArrays({accessesOf(Body{{store}}, {}).back()});
    if (usesOldValue(store) || std::ranges::none_of(writes, [&](const Access &w) { return masked.contains(w.array); }))
      continue;
    plan.hasUnmarkedStores |= !isForeseeable(store.guard, plan) || !isForeseeable(store.bytes, plan);
    if (plan.hasUnmarkedStores)
      return;
    inRoles.body.stores.push_back({store.array, store.bytes, markFor(store.value), store.guard, store.site});
    for (const Access &write : writes)
      marker.body.stores.push_back({write.array, write.bytes, markFor(store.value), write.guard, write.site});
    turns = std::max(turns, std::ssize(writes));
  }
  if (marker.body.stores.empty())
    return;

  const Expr when = shortenUnusedLoops(marker, inRoles, turns);
  Launch launch = launchOf(marker);
  launch.when = both(when, launch.when);
  try {
    prepareLaunch(model, launch, {}, knowledgeFor(marker, knowledge));
    plan.markers.push_back(std::move(launch));
  } catch (const Refusal &) { // Its cells have no box.
    plan.hasUnmarkedStores = true;
  }
}

} // namespace systole
