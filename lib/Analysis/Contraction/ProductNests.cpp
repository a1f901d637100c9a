// Brings all the work on one cell into one body: the serial loops that add to it, the nest that sets it up, and the
// nest that scales or narrows it afterwards.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Accesses.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

bool isSameElement(Expr bytes, Type type, const Store &store) {
  return type == store.value.type() && expandAddress(bytes) == expandAddress(store.bytes);
}

/// A sum into an element leaves it as it is when a loop is empty, so the launch need not depend on that.
Expr takeEntryTests(Launch &launch) {
  const Store &store = launch.nest.body.stores[0];
  Expr tests = boolean(true), sum = store.value;
  Expr before = sum.is(Op::Result) ? Fold::of(sum[0]).variables[0].initial : sum;
  if (launch.nest.body.stores.size() != 1 || !before.is(Op::Load) || before[0] != store.array ||
      !isSameElement(before[1], before.type(), store))
    return tests;
  while (sum.is(Op::Result)) {
    const Fold fold = Fold::of(sum[0]);
    if (fold.variables.size() != 1 || fold.variables[0].initial != before)
      break;
    tests = both(tests, takeEntryTest(launch.when, fold.counter));
    before = fold.variables[0].self, sum = fold.variables[0].next;
    while (sum.is(Op::Select) && sum[2] == before)
      sum = sum[1];
  }
  return tests;
}

bool isPlain(const Launch &launch) {
  const Body &body = launch.nest.body;
  return isTrue(launch.inBounds) && std::ranges::none_of(launch.nest.loops, &NestLoop::serial) &&
         std::ranges::all_of(body.stores, isTrue, &Store::guard) &&
         std::ranges::none_of(accessesOf(body, {}), &Access::earlier);
}

bool isCellWork(const Launch &launch) {
  return !launch.reduction && launch.is<Parallel>() && !launch.nest.body.stores.empty();
}

/// The counters of `other` as those of `own`, if they move two addresses alike and through the same values.
std::optional<Substitution> matchCounters(const Nest &own, Expr ownBytes, const Nest &other, Expr otherBytes) {
  const auto same = [](Expr a, Expr b) { return toPolynomial(a - b, 64).isZero(); };
  std::vector<Expr> unmatched = own.counters();
  Substitution matches;
  for (const Expr counter : other.counters()) {
    const Polynomial stride = expandAddress(otherBytes).extractFactorOf(counter);
    const auto match = std::ranges::find_if(unmatched, [&](Expr mine) {
      return expandAddress(ownBytes).extractFactorOf(mine) == stride && same(mine[0], counter[0]) &&
             same(mine[1], counter[1]);
    });
    if (match == unmatched.end())
      return std::nullopt;
    matches[counter] = convert(counter.type(), *match);
    unmatched.erase(match);
  }
  return unmatched.empty() ? std::optional(matches) : std::nullopt;
}

/// One body that does the work of two, unless a cell of one touches what another cell of the other writes.
std::optional<Body> inSequence(const Body &first, Body second) {
  const std::array<const Body *, 2> bodies = {&first, &second};
  for (const size_t writer : {0, 1})
    for (const Store &store : bodies[writer]->stores)
      for (const Access &access : accessesOf(*bodies[1 - writer], {}))
        if (access.array == store.array && !isSameElement(access.bytes, access.type, store))
          return std::nullopt;

  Rewriter forward([&](Expr e) {
    for (const Store &store : first.stores | std::views::reverse)
      if (e.is(Op::Load) && e[0] == store.array)
        return store.value;
    return e;
  });
  // The forwarded values are not rewritten again, so their own loads still see the array as it was.
  rewriteAll(second, std::ref(forward));
  Body whole;
  std::ranges::copy_if(first.stores, std::back_inserter(whole.stores), [&](const Store &store) {
    return std::ranges::count(second.stores, store.array, &Store::array) == 0;
  });
  std::ranges::copy(second.stores, std::back_inserter(whole.stores));
  return whole;
}

} // namespace

std::optional<FoldedLaunch> FoldedLaunch::of(Launch launch) {
  if (!isCellWork(launch))
    return std::nullopt;
  Nest &nest = launch.nest;
  std::vector<NestLoop> serial;
  std::ranges::copy_if(nest.loops, std::back_inserter(serial), &NestLoop::serial);
  if (serial.empty()) {
    const Expr touches = takeEntryTests(launch);
    return FoldedLaunch{std::move(launch), touches};
  }
  const std::vector<Expr> depth = Nest{serial, {}}.counters();
  Store &store = nest.body.stores[0];
  if (nest.body.stores.size() != 1 || dependsOnAny(store.bytes, depth) || dependsOnAny(launch.inBounds, depth))
    return std::nullopt;

  Expr sum = fresh(Op::Carried, store.value.type(), "sum");
  Substitution ownElement;
  for (const Expr read : collect(expressionsOf(nest.body), Op::Load)) {
    if (read[0] != store.array)
      continue;
    if (!isSameElement(read[1], read.type(), store) || read->value == kEarlier)
      return std::nullopt;
    ownElement[read] = sum;
  }
  if (ownElement.empty() || substitute(store.guard, ownElement) != store.guard)
    return std::nullopt;

  Expr ofCell = boolean(true), ofTerm = boolean(true);
  for (const Expr condition : conjunctsOf(store.guard)) {
    Expr &part = dependsOnAny(condition, depth) ? ofTerm : ofCell;
    part = both(part, condition);
  }
  Expr next = select(ofTerm, substitute(store.value, ownElement), sum);
  for (const NestLoop &loop : serial | std::views::reverse) {
    const Expr initial = &loop == serial.data()
                             ? located(load(sum.type(), store.array, store.bytes, ofCell), store.site)
                             : fresh(Op::Carried, sum.type(), "sum");
    next = result(located(Fold{loop.counter, loop.descending, boolean(true), {{sum, initial, next}}}.node(), loop.site),
                  0);
    sum = initial;
  }
  store.value = next, store.guard = ofCell;
  std::erase_if(nest.loops, [](const NestLoop &loop) { return loop.serial; });
  return FoldedLaunch{std::move(launch), holdsAnywhere(ofTerm, depth)};
}

std::optional<FoldedLaunch> FoldedLaunch::joined(const Launch &neighbour, bool isBefore) const {
  if (!isCellWork(neighbour) || !isPlain(neighbour) || !isPlain(launch) || neighbour.when != launch.when ||
      !neighbour.inspected.empty() || !launch.inspected.empty() ||
      !collect(expressionsOf(neighbour.nest.body), Op::Fold).empty())
    return std::nullopt;
  const Nest &first = isBefore ? neighbour.nest : launch.nest, &second = isBefore ? launch.nest : neighbour.nest;
  for (const Store &store : first.body.stores)
    for (const Access &read : accessesOf(second.body, {})) {
      if (read.writes || read.array != store.array)
        continue;
      const auto matches = matchCounters(launch.nest, isBefore ? read.bytes : store.bytes, neighbour.nest,
                                         isBefore ? store.bytes : read.bytes);
      if (!matches)
        return std::nullopt;
      Body body = neighbour.nest.body;
      Rewriter rename = substituter(*matches);
      rewriteAll(body, std::ref(rename));
      // Where the sum has no terms its value is the element's own, so a neighbour that stores the element decides.
      if (!isTrue(touches) && std::ranges::count(body.stores, launch.nest.body.stores[0].array, &Store::array) == 0)
        return std::nullopt;
      const auto whole = isBefore ? inSequence(body, launch.nest.body) : inSequence(launch.nest.body, body);
      if (!whole)
        return std::nullopt;
      FoldedLaunch together = {launch, boolean(true)};
      together.launch.nest.body = *whole;
      return together;
    }
  return std::nullopt;
}

Launch FoldedLaunch::finish() const {
  Launch finished = launch;
  if (isTrue(touches))
    return finished;
  Store &store = finished.nest.body.stores[0];
  Rewriter guardOwnElement([&](Expr e) {
    return e.is(Op::Load) && e[0] == store.array ? rebuild(e, {e[0], e[1], both(e[2], touches)}) : e;
  });
  store.value = guardOwnElement(store.value), store.guard = both(store.guard, touches);
  return finished;
}

} // namespace systole
