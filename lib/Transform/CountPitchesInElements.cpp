// Image libraries give a pitch in bytes. If it is a whole number of elements, which is checked at the call, the array
// is an array of those elements like any other.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {

void countPitchesInElements(Region &region) {
  std::map<Expr, std::pair<int, Site>> pitches; // the size that must divide each
  const auto note = [&](Expr bytes, Type type, Site site) {
    const int size = bytesOf(type);
    for (const Polynomial address = withoutWrapping(bytes); const auto &[monomial, coefficient] : address.terms()) {
      Monomial factors;
      std::ranges::copy_if(monomial, std::back_inserter(factors), isInvariant);
      if (coefficient % size == 0 || factors.size() != 1 || monomial.size() == 1 || !isHostScalar(factors[0]) ||
          bytesOf(factors[0].type()) < 4)
        continue;
      if (pitches[factors[0]].first < size)
        pitches[factors[0]] = {size, site};
    }
  };
  for (const Expr read : collect(expressionsOf(region), Op::Load))
    note(read[1], read.type(), read->site);
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      note(store.bytes, store.value.type(), store.site);
  });

  Substitution whole;
  for (const auto &[pitch, use] : pitches) {
    const Expr size = integer(pitch.type(), use.first);
    whole[pitch] = named(binary(Op::Div, pitch, size), pitch->name + "_elements") * size;
  }
  Rewriter rewrite = substituter(whole);
  rewriteAll(region, std::ref(rewrite));
  for (const auto &[pitch, use] : pitches)
    region.checks.push_back(
        {equal(whole[pitch], pitch), "the pitch '" + pitch->name + "' is not a whole number of elements"});
}

} // namespace systole
