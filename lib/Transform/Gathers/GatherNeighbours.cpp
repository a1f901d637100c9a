// A loop over faces that adds each flux to the cells on its two sides:
//
//   for i in [0, n - 1): du[i] -= flux(i), du[i + 1] += flux(i)
//
// becomes
//
//   for i in [0, n): du[i] += flux(i - 1) if i > 0, du[i] -= flux(i) if i < n - 1
//
// See test/differential/scattered_fluxes.cpp.
#include "Gathers.h"
#include "PlainForm/Statements.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kFarthestFace = 4;

using Offsets = std::vector<std::int64_t>; // for each loop

/// The stores to one array, or to one component or plane of it.
struct Component {
  Expr array;
  Polynomial origin; // the address with all counters at zero
  std::vector<StoreAxis> axes;
  std::map<Offsets, std::vector<Store>> stores = {};
};

/// Takes a few steps along each axis out of `bytes`: of `w - 1`, a row forwards and a cell back.
Offsets takeNearCells(Polynomial &bytes, const std::vector<StoreAxis> &axes) {
  Offsets offsets(axes.size());
  for (const StoreAxis &axis : axes) {
    const auto &[lead, unit] = *axis.step.terms().begin();
    const std::int64_t cells = floorDivide(bytes.coefficient(lead) + (&axis == &axes.back() ? 0 : unit / 2), unit);
    offsets[axis.loops[0]] = std::abs(cells) <= kFarthestFace ? cells : 0;
    bytes += axis.step * -offsets[axis.loops[0]];
  }
  return offsets;
}

class NeighbourGatherer {
public:
  explicit NeighbourGatherer(Nest nest) : nest_(std::move(nest)), counters_(nest_.counters()) {
    for (const Store &store : nest_.body.stores)
      written_.insert(store.array);
  }

  std::optional<Gathered> run() {
    if (!std::ranges::all_of(nest_.body.stores, [&](const Store &store) { return add(store); }) ||
        std::ranges::none_of(components_, [](const Component &component) { return component.stores.size() > 1; }))
      return std::nullopt;
    Nest gathering;
    for (size_t loop = 0; loop < counters_.size(); ++loop) {
      const Places places = placesAlong(loop);
      isExact_ = both(isExact_, places.fit(counters_[loop].type()));
      places_.push_back(fresh(Op::Counter, integerType(bytesOf(counters_[loop].type()), true), counters_[loop]->name,
                              {places.first, places.end}));
      gathering.loops.push_back({places_.back(), false, nest_.loops[loop].site});
    }
    for (const Component &component : components_) {
      gathering.body.stores.push_back(collected(component));
      requireDistinct(component);
    }
    return Gathered{gathering, isExact_};
  }

private:
  /// False unless each loop moves it in a way of its own, and it reads no stored element but that which it updates.
  bool add(Store store) {
    const std::vector<StoreAxis> axes = storeAxesOf(nest_, store.bytes);
    const Polynomial address = toPolynomial(store.bytes, 64);
    if (axes.size() != counters_.size() || store.array.is(Op::Temporary) ||
        std::ranges::any_of(axes, [](const StoreAxis &axis) { return axis.step.content() < 0; }))
      return false;
    store.value = withoutAliases(store.value);
    const auto isForeign = [&](Expr read) {
      return written_.contains(read[0]) && (read[0] != store.array || read.type() != store.value.type() ||
                                            toPolynomial(read[1], 64) != address || read->value != kAtCell);
    };
    if (std::ranges::any_of(collect(store.value, Op::Load), isForeign) ||
        std::ranges::any_of(collect(store.guard, Op::Load), [&](Expr read) { return written_.contains(read[0]); }))
      return false;

    Polynomial origin = address;
    for (const StoreAxis &axis : axes)
      origin.extractFactorOf(counters_[axis.loops[0]]);
    for (Component &component : components_) {
      if (component.array != store.array)
        continue;
      const auto isAlike = [](const StoreAxis &a, const StoreAxis &b) {
        return a.step == b.step && a.loops == b.loops;
      };
      if (!std::ranges::equal(axes, component.axes, isAlike) ||
          component.stores.begin()->second[0].value.type() != store.value.type())
        return false;
      Polynomial rest = origin - component.origin;
      if (const Offsets offsets = takeNearCells(rest, axes); rest.isZero()) {
        component.stores[offsets].push_back(store);
        return true;
      }
    }
    const Offsets offsets = takeNearCells(origin, axes);
    components_.push_back({store.array, origin, axes, {{offsets, {store}}}});
    return true;
  }

  /// The front end reads `du[i + w]` as `w == 0 ? what was stored to du[i] : du[i + w]`. The call rules that out.
  Expr withoutAliases(Expr value) {
    const auto isElement = [&](Expr e) { return e.is(Op::Load) && written_.contains(e[0]); };
    return Rewriter([&](Expr e) {
      if (!e.is(Op::Select) || !isElement(e[2]))
        return e;
      for (const Expr test : conjunctsOf(e[0]))
        if (test.is(Op::Eq) && test[0].type() == Type::I64 && isInvariant(test) && isGapBetweenStores(test, e[2])) {
          isExact_ = both(isExact_, negate(test));
          return e[2];
        }
      return e;
    })(value);
  }

  bool isGapBetweenStores(Expr test, Expr read) const {
    const Polynomial gap = toPolynomial(test[0], 64) - toPolynomial(test[1], 64);
    return std::ranges::any_of(nest_.body.stores, [&](const Store &store) {
      const Polynomial apart = toPolynomial(store.bytes, 64) - toPolynomial(read[1], 64);
      return store.array == read[0] && (apart == gap || apart == gap * -1);
    });
  }

  /// Around all that any store reaches.
  Places placesAlong(size_t loop) const {
    const Expr counter = counters_[loop];
    std::optional<Places> all;
    const auto outer = [](Op op, Expr a, Expr b) {
      const auto gap = asInteger(collectTerms(a - b));
      return !gap ? binary(op, a, b) : (*gap < 0) == (op == Op::Min) ? a : b;
    };
    for (const Component &component : components_)
      for (const auto &[offsets, stores] : component.stores)
        for (const Store &store : stores) {
          Places own = {collectTerms(counter[0] + index(offsets[loop])),
                        collectTerms(counter[1] + index(offsets[loop]))};
          std::vector<Expr> tests = conjunctsOf(store.guard);
          own.narrow(Polynomial::atom(counter) + offsets[loop], tests);
          all = all ? Places{outer(Op::Min, all->first, own.first), outer(Op::Max, all->end, own.end)} : own;
        }
    return all.value_or(Places{});
  }

  /// What the cells around leave in the element, in the order in which they run.
  Store collected(const Component &component) const {
    std::vector<Offsets> order;
    for (const auto &[offsets, stores] : component.stores)
      order.push_back(offsets);
    std::ranges::sort(order, {}, [&](Offsets offsets) {
      for (size_t loop = 0; loop < offsets.size(); ++loop)
        offsets[loop] *= nest_.loops[loop].descending ? 1 : -1;
      return offsets;
    });

    const Store &first = component.stores.begin()->second[0];
    const Expr initial = fresh(Op::Carried, first.value.type(), "old"), own = fresh(Op::Carried, initial.type(), "own");
    Expr value = initial, isStored = boolean(false);
    for (const Offsets &offsets : order) {
      Substitution cell;
      Expr runs = boolean(true);
      for (size_t loop = 0; loop < offsets.size(); ++loop) {
        const Expr counter = counters_[loop], at = places_[loop] + integer(places_[loop].type(), -offsets[loop]);
        cell[counter] = convert(counter.type(), at);
        runs = both(runs, both(lessEqual(counter[0], toIndex(at)), less(toIndex(at), counter[1])));
      }
      Rewriter shift({}, [&](Expr e) {
        return e.is(Op::Load) && e[0] == component.array ? own : cell.contains(e) ? cell.at(e) : Expr();
      });
      Rewriter inCell = guardingLoads(runs), fromBefore = substituter({{own, value}});
      for (const Store &store : component.stores.at(offsets)) {
        const Expr happens = both(runs, inCell(shift(store.guard)));
        value = select(happens, fromBefore(inCell(shift(store.value))), value);
        isStored = either(isStored, happens);
      }
    }
    Polynomial address = component.origin;
    for (const StoreAxis &axis : component.axes)
      address += axis.step * Polynomial::atom(places_[axis.loops[0]]);
    const Expr bytes = address.toExpr(),
               old = located(load(initial.type(), component.array, bytes, isStored), first.site);
    if (order.size() == 1 && component.stores.at(order[0]).size() == 1 && value.is(Op::Select) && value[0] == isStored)
      value = value[1]; // which need not read the element
    return {component.array, bytes, substitute(value, {{initial, old}}), isStored, first.site};
  }

  /// Two components of an array are members of one record, or planes that do not meet.
  void requireDistinct(const Component &component) {
    std::vector<Expr> counters;
    counters.reserve(component.axes.size());
    for (const StoreAxis &axis : component.axes)
      counters.push_back(places_[axis.loops[0]]);
    isExact_ = both(isExact_, areDistinct(component.axes, counters));
    const Expr size = index(bytesOf(component.stores.begin()->second[0].value.type()));
    const Expr record = component.axes.back().step.toExpr();
    const Expr plane = unary(Op::Abs, component.axes[0].step.toExpr()) * collectTerms(counters[0][1] - counters[0][0]);
    for (const Component *other = components_.data(); other != &component; ++other)
      if (const Expr apart = unary(Op::Abs, (component.origin - other->origin).toExpr());
          other->array == component.array)
        isExact_ = both(isExact_,
                        either(both(lessEqual(size, apart), lessEqual(apart + size, record)), lessEqual(plane, apart)));
  }

  Nest nest_;
  std::vector<Expr> counters_, places_;
  std::set<Expr> written_;
  std::vector<Component> components_;
  Expr isExact_ = boolean(true);
};

} // namespace

std::optional<Gathered> gatherNeighbours(const Nest &nest) { return NeighbourGatherer(nest).run(); }

} // namespace systole
