#include "Preconditions.h"

#include "MovingCells.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

size_t largestOf(const std::vector<Nest> &nests, const std::set<Expr> &records, Expr step) {
  const auto sizeOf = [&](const Nest &nest) {
    const Sample sample(nest.counters(), Sample::Large);
    double cells = 1;
    for (const Expr counter : nest.counters())
      cells *= static_cast<double>(std::max<std::int64_t>(sample.valueOf(counter[1] - counter[0]).value_or(1), 0));
    const bool isPath = !nest.body.stores.empty() && followsAPath(nest.body.stores[0].guard, step);
    const bool isRecord = !nest.body.stores.empty() && records.contains(nest.body.stores[0].array);
    return std::pair(nest.loops.size(), isPath || isRecord ? 0 : cells);
  };
  return static_cast<size_t>(std::ranges::max_element(nests, {}, sizeOf) - nests.begin());
}

} // namespace

Preconditions::Preconditions(Precision precision, const std::vector<Nest> &nests, const std::set<Expr> &records,
                             Expr step)
    : model_(precision), mainNest_(largestOf(nests, records, step)),
      sample_(nests[mainNest_].counters(), Sample::Large), conditions_(boolean(true)),
      excluded_(model_.universe().complement()) {
  for (const Nest &nest : nests)
    for (const std::vector<Expr> &roots : {expressionsOf(nest.body), nest.counters()})
      for (const Expr root : roots)
        hostCounters_.insert(root->variables.begin(), root->variables.end());
  for (const Nest &nest : nests)
    for (const Expr counter : nest.counters())
      hostCounters_.erase(counter);
  hostCounters_.erase(step);
}

isl::set Preconditions::overall(const isl::set &set) const {
  return model_.eliminate(set, [&](Expr counter) { return hostCounters_.contains(counter); });
}

isl::set Preconditions::typical(isl::set set) {
  for (const isl::id &id : parametersOf(set))
    if (const Expr atom = model_.atomOf(id); const auto value = atom ? sample_.valueOf(atom) : std::nullopt)
      set = set.intersect_params(model_.parameter(id).eq_set(model_.valueOf(Polynomial(*value)).it));
  return set;
}

bool Preconditions::assumeEmpty(const isl::set &set) {
  const isl::set sizes = overall(set).params();
  if (!typical(sizes).is_empty())
    return false;
  exclude(sizes);
  return true;
}

void Preconditions::exclude(const isl::set &sizes) { excluded_ = excluded_.unite(sizes).coalesce(); }

void Preconditions::assume(Expr condition) { conditions_ = both(conditions_, condition); }

Expr Preconditions::all() { return both(conditions_, negate(model_.toExpr(excluded_.unite(model_.misjudged())))); }

} // namespace systole
