#include "Axes.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Delinearisation.h"

#include <algorithm>

namespace systole {

Expr leadingAddressOf(const Body &body, Expr counter) {
  for (const Store &store : body.stores)
    if (!counter || dependsOn(store.bytes, counter))
      return store.bytes;
  Expr widest = index(0);
  for (const Expr read : collect(expressionsOf(body), Op::Load))
    if ((!counter || dependsOn(read[1], counter)) && read[1]->variables.size() > widest->variables.size())
      widest = read[1];
  return widest;
}

std::vector<Expr> byStride(std::vector<Expr> counters, Expr bytes) {
  const auto strideOf = [&](Expr counter) {
    const Polynomial stride = expandAddress(bytes).extractFactorOf(counter);
    return stride.isZero() ? std::pair<size_t, std::int64_t>(SIZE_MAX, 0)
                           : std::pair(stride.terms().begin()->first.size(), std::abs(stride.terms().begin()->second));
  };
  std::ranges::reverse(counters);
  std::ranges::stable_sort(counters, {}, strideOf);
  return counters;
}

std::vector<Expr> chooseAxes(const Nest &nest, const Body &body) {
  const std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
  const auto hasNeighbours = [&](Expr counter) {
    std::map<Expr, std::set<Polynomial>> rows;
    return std::ranges::any_of(reads, [&](Expr read) {
      Polynomial address = expandAddress(read[1]);
      const Polynomial stride = address.extractFactorOf(counter);
      if (stride.isZero())
        return false;
      const auto &[lead, factor] = *stride.terms().begin();
      Polynomial row;
      for (const auto &[monomial, coefficient] : address.terms())
        if (std::ranges::includes(monomial, lead) && std::abs(coefficient) * 2 > std::abs(factor) &&
            monomial.size() <= lead.size() + 1 && (monomial == lead || std::ranges::any_of(monomial, [&](Expr atom) {
                                                     return atom.is(Op::Counter) && !nest.varies(atom);
                                                   })))
          row += Polynomial(monomial, coefficient);
      rows[read[0]].insert(row);
      return rows[read[0]].size() > 1 || row.hasAtom([](Expr atom) { return atom.is(Op::Counter); });
    });
  };
  std::vector<Expr> axes = byStride(nest.counters(), leadingAddressOf(body));
  std::reverse(axes.begin() + 1, axes.end());
  const auto batches = std::stable_partition(axes.begin() + 1, axes.end(), hasNeighbours);
  std::reverse(batches, axes.end());
  return axes;
}

} // namespace systole
