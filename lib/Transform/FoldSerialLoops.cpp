// With the tap loops outermost, `out[y][x] += ...` is stored once for each tap. Each cell still adds
// its taps in the same order, so the element can be a fold's variable, stored once at the end.
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {

void foldSerialLoops(Nest &nest, bool allRun) {
  std::vector<NestLoop> serial;
  std::ranges::copy_if(nest.loops, std::back_inserter(serial), &NestLoop::serial);
  if (serial.empty() || nest.body.stores.size() != 1)
    return;
  Store &store = nest.body.stores[0];
  for (const NestLoop &loop : serial)
    if (dependsOn(store.bytes, loop.counter) || dependsOn(store.guard, loop.counter) || store.guard->loads ||
        (!allRun && tripsOf(loop.counter).value_or(0) == 0))
      return;

  Expr sum = fresh(Op::Carried, store.value.type(), "sum");
  Substitution ownElement;
  for (const Expr read : collect(store.value, Op::Load)) {
    if (read[0] != store.array)
      continue;
    if (read.type() != sum.type() || !isTrue(equal(read[1], store.bytes)))
      return;
    ownElement[read] = sum;
  }
  if (ownElement.empty())
    return;

  Expr next = substitute(store.value, ownElement);
  for (auto loop = serial.rbegin(); loop != serial.rend(); ++loop) {
    const Expr initial = loop + 1 == serial.rend()
                             ? located(load(sum.type(), store.array, store.bytes, store.guard), store.site)
                             : fresh(Op::Carried, sum.type(), "sum");
    next = result(Fold{loop->counter, loop->descending, boolean(true), {{sum, initial, next}}}.node(), 0);
    sum = initial;
  }
  store.value = next;
  std::erase_if(nest.loops, [](const NestLoop &loop) { return loop.serial; });
}

} // namespace systole
