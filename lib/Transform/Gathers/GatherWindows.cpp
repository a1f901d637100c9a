// A convolution that is written from its input's side:
//
//   for i in [0, n): for j in [0, m): c[i + j] += a[i] * b[j]
//
// becomes
//
//   for o in [0, n + m - 1): for i in [max(0, o - m + 1), min(n, o + 1)): c[o] += a[i] * b[o - i]
//
// See test/differential/scattered_convolutions.cpp.
#include "Gathers.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

/// Turns `out[x - i]` into `out[x + mirrored]`, whose loop runs the other way. Gives the test that no counter
/// overflows.
Expr mirrorBackwardLoops(Nest &nest) {
  Store &store = nest.body.stores[0];
  const std::vector<StoreAxis> axes = storeAxesOf(nest, store.bytes);
  Expr fits = boolean(true);
  for (const StoreAxis &axis : axes) {
    NestLoop &loop = nest.loops[axis.loops[0]];
    const Expr counter = loop.counter;
    const auto isOpposite = [&](const StoreAxis &other) { return other.step == axis.step * -1; };
    if (axis.step.content() > 0 || !isSigned(counter.type()) || std::ranges::none_of(axes, isOpposite))
      continue;
    const Places places = {collectTerms(index(1) - counter[1]), collectTerms(index(1) - counter[0])};
    fits = both(fits, places.fit(counter.type()));
    loop.counter = fresh(Op::Counter, counter.type(), "mirrored_" + counter->name, {places.first, places.end});
    loop.descending = !loop.descending;
    for (Expr *part : {&store.bytes, &store.value, &store.guard})
      *part = substitute(*part, {{counter, integer(counter.type(), 0) - loop.counter}});
  }
  return fits;
}

} // namespace

std::optional<Gathered> gatherWindows(Nest nest) {
  constexpr std::int64_t kMostOuterTaps = 32; // With those outermost there is a sweep for each, which marches as it is.
  Expr fits = mirrorBackwardLoops(nest);
  const Store &store = nest.body.stores[0];
  const std::vector<StoreAxis> axes = storeAxesOf(nest, store.bytes);
  if (tripsOf(nest.loops[0].counter).value_or(INT64_MAX) <= kMostOuterTaps ||
      std::ranges::none_of(axes, [](const StoreAxis &axis) { return axis.loops.size() == 2 && axis.loops[0] == 0; }) ||
      std::ranges::any_of(axes, [](const StoreAxis &axis) { return axis.loops.size() > 2; }))
    return std::nullopt;

  std::vector<Expr> tests = conjunctsOf(store.guard);
  std::vector<NestLoop> taps = nest.loops; // with the counter emptied in those that go
  const Polynomial own = toPolynomial(store.bytes, 64);
  Polynomial address = own;
  Nest gathering;
  Substitution counters;
  Expr runs = boolean(true);
  for (const Expr counter : nest.counters())
    runs = both(runs, less(counter[0], counter[1]));
  for (const StoreAxis &axis : axes) {
    NestLoop &tap = taps[axis.loops[0]];
    const Expr outer = tap.counter, inner = std::exchange(taps[axis.loops.back()].counter, {});
    Expr place = outer;
    if (axis.loops.size() == 2) {
      const Type type = bytesOf(outer.type()) == 8 || bytesOf(inner.type()) == 8 ? Type::I64 : Type::I32;
      const Polynomial sum = Polynomial::atom(outer) + Polynomial::atom(inner);
      Places places = {collectTerms(outer[0] + inner[0]), collectTerms(outer[1] + inner[1] - index(1))};
      places.narrow(sum, tests);
      fits = both(fits, places.fit(type));
      place = fresh(Op::Counter, type, store.array->name + "_" + outer->name, {places.first, places.end});
      const Expr from = binary(Op::Max, outer[0], collectTerms(toIndex(place) - inner[1] + index(1)));
      const Expr to = binary(Op::Min, outer[1], collectTerms(toIndex(place) - inner[0] + index(1)));
      tap.counter = fresh(Op::Counter, type, outer->name + "_trip", {index(0), to - from});
      const Expr position = convert(type, from) + tap.counter;
      counters[outer] = convert(outer.type(), position);
      counters[inner] = convert(inner.type(), place - position);
      address += axis.step * (Polynomial::atom(place) - sum);
    }
    gathering.loops.push_back({place, false, tap.site});
  }
  const Expr isExact = both(fits, areNested(extentsOf(axes, gathering.counters()), index(bytesOf(store.value.type()))));
  const Expr bytes = address.toExpr();
  for (const NestLoop &tap : taps)
    if (tap.counter)
      gathering.loops.push_back({tap.counter, tap.descending, tap.site, true});

  Rewriter restate({}, [&](Expr e) {
    if (e.is(Op::Load) && e[0] == store.array && toPolynomial(e[1], 64) == own)
      return rebuild(e, {e[0], bytes, boolean(true)});
    return counters.contains(e) ? counters.at(e) : Expr();
  });
  gathering.body.stores = {{store.array, bytes, restate(store.value), both(runs, restate(allOf(tests))), store.site}};
  if (!foldSerialLoops(gathering, true))
    return std::nullopt;
  return Gathered{gathering, isExact};
}

} // namespace systole
