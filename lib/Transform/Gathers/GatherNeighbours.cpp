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

/// Takes whole steps along each axis out of `bytes`, if they are about as many as `near`: of `w - 1`, a row forwards
/// and a cell back.
Offsets takeNearCells(Polynomial &bytes, const std::vector<StoreAxis> &axes, const Offsets &near) {
  Offsets offsets(axes.size());
  for (const StoreAxis &axis : axes) {
    const size_t loop = axis.loops[0];
    const auto &[lead, unit] = *axis.step.terms().begin();
    const std::int64_t cells =
        floorDivide(bytes.coefficient(lead) + (&axis == &axes.back() ? 0 : (unit - 1) / 2), unit);
    offsets[loop] = std::abs(cells - near[loop]) <= kFarthestFace ? cells : near[loop];
    bytes += axis.step * -offsets[loop];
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
    // Plain stores a few cells apart are more likely the walls at a row's end and at the next one's start.
    const auto isUpdated = [&](Expr read) { return written_.contains(read[0]); };
    if (std::ranges::none_of(collect(expressionsOf(nest_.body), Op::Load), isUpdated) ||
        !std::ranges::all_of(nest_.body.stores, [&](const Store &store) { return add(store); }) ||
        std::ranges::none_of(components_, [](const Component &component) { return component.stores.size() > 1; }))
      return std::nullopt;
    Nest gathering;
    for (size_t loop = 0; loop < counters_.size(); ++loop) {
      const Places places = placesAlong(loop, components_);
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
    std::optional<Component> added; // as near as may be to another of its array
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
      const Offsets offsets = takeNearCells(rest, axes, component.stores.begin()->first);
      if (rest.isZero()) {
        component.stores[offsets].push_back(store);
        return true;
      }
      if (!added)
        added = {store.array, component.origin + rest, axes, {{offsets, {store}}}};
    }
    if (!added) {
      const Offsets offsets = takeNearCells(origin, axes, Offsets(axes.size()));
      added = {store.array, origin, axes, {{offsets, {store}}}};
    }
    components_.push_back(*added);
    return true;
  }

  /// The front end reads `du[i + w]` as `w == 0 ? what was stored to du[i] : du[i + w]`. The call rules that out.
  Expr withoutAliases(Expr value) {
    return Rewriter({}, [&](Expr e) {
      if (!e.is(Op::Eq) || e[0].type() != Type::I64 || !isInvariant(e) || !isGapBetweenStores(e))
        return Expr();
      isExact_ = both(isExact_, negate(e));
      return boolean(false);
    })(value);
  }

  bool isGapBetweenStores(Expr test) const {
    const Polynomial gap = toPolynomial(test[0], 64) - toPolynomial(test[1], 64);
    for (const Store &a : nest_.body.stores)
      for (const Store &b : nest_.body.stores)
        if (a.array == b.array && toPolynomial(a.bytes, 64) - toPolynomial(b.bytes, 64) == gap)
          return true;
    return false;
  }

  /// Around all that any of their stores reaches.
  Places placesAlong(size_t loop, std::span<const Component> components) const {
    const Expr counter = counters_[loop];
    std::optional<Places> all;
    const auto outer = [](Op op, Expr a, Expr b) {
      const auto gap = asInteger(collectTerms(a - b));
      return !gap ? binary(op, a, b) : (*gap < 0) == (op == Op::Min) ? a : b;
    };
    for (const Component &component : components)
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
    order.reserve(component.stores.size());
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

  /// Two components of an array are members of one record, rows that take turns, or planes that do not meet.
  void requireDistinct(const Component &component) {
    std::vector<Expr> counters;
    counters.reserve(component.axes.size());
    for (const StoreAxis &axis : component.axes)
      counters.push_back(places_[axis.loops[0]]);
    const std::vector<Extent> extents = extentsOf(component.axes, counters);
    const Expr element = index(bytesOf(component.stores.begin()->second[0].value.type()));
    isExact_ = both(isExact_, areNested(extents, element));
    for (const Component *other = components_.data(); other != &component; ++other) {
      const Polynomial gap = component.origin - other->origin;
      Expr areApart = boolean(other->array != component.array);
      for (std::ptrdiff_t at = 0; at <= std::ssize(extents); ++at) {
        std::vector<Extent> ofBoth = extents;
        ofBoth.insert(ofBoth.begin() + at, {gap.toExpr(), index(2)});
        areApart = either(areApart, areNested(ofBoth, element));
      }
      // A stride of two fills w + 1 even columns and w odd ones, and a row may have room for no more.
      if (!isTrue(areApart) && !gap.asConstant() && gap.constantTerm() != 0 && extents.size() > 1 &&
          asInteger(extents.back().step)) {
        const Places a = bytesOfARow(component, element), b = bytesOfARow(*other, element);
        const Expr pair = binary(Op::Max, collectTerms(a.end - b.first), collectTerms(b.end - a.first));
        areApart = either(areApart, both(either(lessEqual(a.end, b.first), lessEqual(b.end, a.first)),
                                         areNested({extents.begin(), extents.end() - 1}, pair)));
      }
      isExact_ = both(isExact_, areApart);
    }
  }

  Places bytesOfARow(const Component &component, Expr element) const {
    const StoreAxis &columns = component.axes.back();
    const Places own = placesAlong(columns.loops[0], {&component, 1});
    const Expr origin = component.origin.toExpr(), step = columns.step.toExpr();
    return {collectTerms(origin + step * own.first), collectTerms(origin + step * (own.end - index(1)) + element)};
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
