// With the tap loops outermost, or under a test, `out[y][x] += ...` is stored once for each tap. Each cell still adds
// its taps in the same order, so the element can be a fold's variable, stored once at the end.
#include "systole/IR/Build.h"
#include "systole/IR/Elimination.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

/// The last values of the variables after a nest of loops.
std::vector<Expr> foldOver(std::span<const NestLoop> loops, std::vector<Fold::Variable> variables) {
  if (loops.size() > 1) {
    std::vector<Fold::Variable> inner = variables;
    for (size_t i = 0; i < inner.size(); ++i)
      inner[i].initial = variables[i].self = fresh(Op::Carried, inner[i].self.type(), inner[i].self->name);
    for (size_t i = 0; const Expr last : foldOver(loops.subspan(1), inner))
      variables[i++].next = last;
  }
  const Expr fold = Fold{loops[0].counter, loops[0].descending, boolean(true), variables}.node();
  std::vector<Expr> lasts;
  while (lasts.size() < variables.size())
    lasts.push_back(result(fold, lasts.size()));
  return lasts;
}

Fold::Variable hasHeld(Expr condition) {
  const Expr held = fresh(Op::Carried, Type::Bool, "is_stored");
  return {held, boolean(false), either(held, condition)};
}

/// Whether some tap meets the condition. The loops are known to run.
Expr holdsAtSomeTap(Expr condition, const std::vector<NestLoop> &loops) {
  for (const NestLoop &loop : loops | std::views::reverse) {
    if (!dependsOn(condition, loop.counter))
      continue;
    const Expr closed = condition->loads ? Expr() : holdsInSomeTrip(condition, loop.counter);
    condition = closed ? closed : foldOver({&loop, 1}, {hasHeld(condition)})[0];
  }
  return condition;
}

} // namespace

bool foldSerialLoops(Nest &nest, bool allRun) {
  std::vector<NestLoop> serial;
  std::ranges::copy_if(nest.loops, std::back_inserter(serial), &NestLoop::serial);
  if (serial.empty() || nest.body.stores.size() != 1)
    return false;
  Store &store = nest.body.stores[0];
  for (const NestLoop &loop : serial)
    if (dependsOn(store.bytes, loop.counter) || (!allRun && tripsOf(loop.counter).value_or(0) == 0))
      return false;

  const Expr sum = fresh(Op::Carried, store.value.type(), "sum");
  Substitution ownElement;
  for (const Expr read : collect(expressionsOf(nest.body), Op::Load)) {
    if (read[0] != store.array)
      continue;
    if (read.type() != sum.type() || !isTrue(equal(read[1], store.bytes)))
      return false;
    ownElement[read] = sum;
  }
  Rewriter carry = substituter(ownElement);
  const Expr guard = carry(store.guard);

  // In `if (inside && in[j] > out[x]) out[x] = in[j]`, the element is read where `inside` holds.
  std::vector<Expr> touches = factsIn(guard);
  std::erase_if(touches, [&](Expr fact) { return dependsOn(fact, sum); });
  const auto isReadThen = [&](const auto &own) {
    return std::ranges::all_of(factsIn(own.first[2]), [&](Expr fact) { return std::ranges::count(touches, fact) > 0; });
  };
  const bool testsItself = dependsOn(guard, sum);
  if (testsItself && std::ranges::none_of(ownElement, isReadThen))
    return false;
  const Expr isTouched = holdsAtSomeTap(testsItself ? allOf(touches) : guard, serial);
  if (ownElement.empty() && isTouched == guard)
    return false;

  const Expr initial = ownElement.empty() ? zero(sum.type())
                                          : located(load(sum.type(), store.array, store.bytes, isTouched), store.site);
  const Expr next = isTouched == guard ? carry(store.value) : select(guard, carry(store.value), sum);
  std::vector<Fold::Variable> variables = {{sum, initial, next}};
  if (testsItself)
    variables.push_back(hasHeld(guard));
  const std::vector<Expr> lasts = foldOver(serial, variables);
  store.value = lasts[0];
  store.guard = testsItself ? lasts[1] : isTouched;
  std::erase_if(nest.loops, [](const NestLoop &loop) { return loop.serial; });
  return true;
}

} // namespace systole
