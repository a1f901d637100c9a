#include "OverlappingPatches.h"

#include "Markers.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Delinearisation.h"

#include <algorithm>

namespace systole {

bool startsOverlappingPatches(const Nest &nest, const std::vector<NestLoop> &outer) {
  std::vector<Expr> counters = Nest{outer, {}}.counters();
  std::ranges::copy(nest.counters(), std::back_inserter(counters));
  const std::vector<Expr> sizes = hostScalarsOf(counters);
  for (const Store &store : nest.body.stores) {
    auto strides = coefficientsOf(expandAddress(store.bytes));
    // A step lies between two pairs of strides, and a pitch between only one.
    for (const Expr step : hostScalarsOf({&store.bytes, 1})) {
      std::vector<size_t> offsets, cells;
      for (size_t cell = 0; cell < counters.size() && isInteger(step.type()); ++cell)
        for (size_t offset = 0; offset < cell; ++offset)
          if (const Polynomial stride = strides[{counters[offset]}];
              !stride.isZero() && stride * Polynomial::atom(step) == strides[{counters[cell]}]) {
            offsets.push_back(offset);
            cells.push_back(cell);
          }
      if (offsets.size() > 1 && std::ranges::count(sizes, step) == 0 && usesOldValue(store) &&
          std::ranges::max(offsets) >= outer.size() && std::ranges::max(offsets) < std::ranges::min(cells))
        return true;
    }
  }
  return false;
}

} // namespace systole
