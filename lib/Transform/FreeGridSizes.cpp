#include "systole/Transform/FreeGridSizes.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

using Margin = HostLoop::Grid::Margin;

constexpr size_t kMaxArrays = 24, kMaxValues = 24; // The runtime has a bit for each, and a word in a vote.

struct Obstacle {
  std::string reason;
};

/// Removes the multiples of `divisor`, and gives their number. By a constant, it leaves the least remainder unless it
/// `floors`.
Polynomial takeMultiples(Polynomial &dividend, const Polynomial &divisor, bool floors = false) {
  const auto &[lead, factor] = *divisor.terms().begin();
  Polynomial quotient;
  for (bool found = true; found;) {
    found = false;
    for (const auto &[monomial, coefficient] : dividend.terms()) {
      const std::int64_t times = !monomial.empty() ? (coefficient % factor == 0 ? coefficient / factor : 0)
                                                   : floorDivide(coefficient + (floors ? 0 : factor / 2), factor);
      if (times == 0 || !std::ranges::includes(monomial, lead))
        continue;
      Monomial rest;
      std::ranges::set_difference(monomial, lead, std::back_inserter(rest));
      const Polynomial term(rest, times);
      quotient += term;
      dividend = dividend - term * divisor;
      found = true;
      break;
    }
  }
  return quotient;
}

/// Zero, which is no extent, if there is none.
Expr exactQuotient(Expr dividend, Expr divisor) {
  const Expr quotient = binary(Op::Div, dividend, binary(Op::Max, divisor, index(1)));
  return select(equal(quotient * divisor, dividend), quotient, index(0));
}

void widen(Margin &margin, const Margin &other) {
  margin.resize(std::max(margin.size(), other.size()));
  for (size_t axis = 0; axis < other.size(); ++axis)
    margin[axis] = {std::max(margin[axis].before, other[axis].before), std::max(margin[axis].after, other[axis].after)};
}

/// A subscript as a place in a grid's array.
struct Place {
  std::vector<Polynomial> offsets; // from the counters, in cells; they may hold the counters of tap loops
  std::vector<Polynomial> extents; // The outermost is zero.
  std::int64_t cellBytes, member;
};

struct GridNest {
  std::vector<Loop *> loops;
  Body *body;
  std::vector<Polynomial> origin = {}; // the offsets of its stores
  Margin margin = {};                  // what it sweeps beyond the rank's own cells

  Polynomial bound(size_t axis, size_t side) const {
    return toPolynomial(loops[axis]->counter[side], 64) + origin[axis];
  }
};

class SizeFreer {
public:
  explicit SizeFreer(RepeatedRegion &steps)
      : region_(steps.region), loop_(steps.loop), step_(std::get<Loop>(region_.statements[0])) {}

  void run() {
    if (loop_.looksAhead ||
        std::ranges::any_of(region_.liveOuts, [](const LiveOut &liveOut) { return liveOut.value->loads; }))
      throw Obstacle{"each step has a result of the rank's own, such as a residual"};
    for (Statement &statement : step_.statements)
      nests_.push_back(nestOf(statement));
    for (GridNest &nest : nests_ | std::views::reverse)
      followBack(nest);
    describe();
    for (GridNest &nest : nests_)
      rewrite(nest);
    replaceArrays();
    loop_.grid = grid_;
  }

private:
  GridNest nestOf(Statement &statement) {
    GridNest nest{};
    Statement *inner = &statement;
    for (Loop *loop; (loop = std::get_if<Loop>(inner)); inner = loop->statements.data()) {
      if (loop->statements.size() != 1 || !isInvariant(loop->counter[0]) || !isInvariant(loop->counter[1]))
        throw Obstacle{fmt::format("the loop at line {} is not one sweep over a box", loop->site.line)};
      nest.loops.push_back(loop);
    }
    nest.body = &std::get<Body>(*inner);
    if (nest.loops.empty() || (!nests_.empty() && nest.loops.size() < dimensions()))
      refuseWall(nest);
    if (!nests_.empty() && nest.loops.size() > dimensions())
      refuseWall(nests_[0]);
    if (nest.loops.size() > 3)
      refuseBox(nest);
    return nest;
  }

  size_t dimensions() const { return nests_[0].loops.size(); }

  [[noreturn]] static void refuseBox(const GridNest &nest) {
    throw Obstacle{fmt::format("line {} does not sweep just the rank's cells, and those that a later nest reads",
                               nest.body->stores[0].site.line)};
  }

  [[noreturn]] static void refuseWall(const GridNest &nest) {
    throw Obstacle{fmt::format("line {} may set only some of the rank's cells, as a wall or a source does",
                               nest.body->stores[0].site.line)};
  }

  Expr sourceOf(Expr array) const {
    for (const Ring &ring : step_.rings)
      if (const auto role = std::ranges::find(ring.roles, array); role != ring.roles.end())
        return ring.arrays[role - ring.roles.begin()];
    return array;
  }

  bool isOfTheGrid(Expr array) const {
    return !array.is(Op::Table) && std::ranges::count(loop_.series, array, &HostLoop::Series::array) == 0;
  }

  Place placeOf(Expr array, Expr bytes, const GridNest &nest) {
    const std::string irregular =
        "'" + array->name + "' is not used as an array of the grid, at fixed offsets from the cell";
    Polynomial rest = toPolynomial(bytes, 64);
    std::vector<Polynomial> strides;
    strides.reserve(nest.loops.size());
    for (const Loop *loop : nest.loops)
      strides.push_back(rest.extractFactorOf(loop->counter));
    Place place = {{}, {}, strides.back().asConstant().value_or(0), 0};
    if (array.is(Op::Temporary) || isLocalArray(array) || place.cellBytes <= 0 ||
        cellBytes_.try_emplace(sourceOf(array), place.cellBytes).first->second != place.cellBytes ||
        std::ranges::any_of(strides, [](const Polynomial &s) { return s.isZero() || !isInvariant(s.toExpr()); }))
      throw Obstacle{irregular};
    for (size_t axis = 0; axis < dimensions(); ++axis) {
      Polynomial outer = axis == 0 ? Polynomial() : strides[axis - 1];
      place.extents.push_back(takeMultiples(outer, strides[axis]));
      if (!outer.isZero()) // `float (*a)[h][w]` has a variable for each stride. The call compares this with the grid.
        place.extents.back() = Polynomial::atom(exactQuotient(strides[axis - 1].toExpr(), strides[axis].toExpr()));
      place.offsets.push_back(takeMultiples(rest, strides[axis], axis + 1 == dimensions()));
    }
    place.member = rest.asConstant().value_or(-1);
    if (place.member < 0)
      throw Obstacle{irregular};
    return place;
  }

  /// The least and the greatest value, as tap loops run.
  static std::optional<std::pair<std::int64_t, std::int64_t>> rangeOf(const Polynomial &offset) {
    std::pair range(offset.constantTerm(), offset.constantTerm());
    for (const auto &[monomial, factor] : offset.terms()) {
      if (monomial.empty())
        continue;
      const Expr tap = monomial[0];
      if (monomial.size() > 1 || !tap.is(Op::Counter) || !tap[0].is(Op::Constant) || !tap[1].is(Op::Constant))
        return std::nullopt;
      range.first += std::min(factor * tap[0]->value, factor * (tap[1]->value - 1));
      range.second += std::max(factor * tap[0]->value, factor * (tap[1]->value - 1));
    }
    return range;
  }

  /// Works out which cells the nest must get right, and so which of its inputs' must be.
  void followBack(GridNest &nest) {
    nest.margin.resize(dimensions());
    std::map<Expr, std::set<std::int64_t>> covered;
    for (const Store &store : nest.body->stores) {
      const Place place = placeOf(store.array, store.bytes, nest);
      nest.origin = nest.origin.empty() ? place.offsets : nest.origin;
      if (!isTrue(store.guard) || place.offsets != nest.origin)
        throw Obstacle{fmt::format("line {} does not store to every cell", store.site.line)};
      for (int byte = 0; byte < bytesOf(store.value.type()); ++byte)
        covered[sourceOf(store.array)].insert(place.member + byte);
      widen(nest.margin, read_[sourceOf(store.array)]);
      certain_.insert(sourceOf(store.array));
    }
    for (const auto &[array, bytes] : covered) {
      if (std::ssize(bytes) != cellBytes_.at(array) || *bytes.rbegin() >= cellBytes_.at(array))
        throw Obstacle{"a nest stores to only some members of the cells of '" + array->name + "'"};
      if (written_.try_emplace(array, nest.margin).first->second != nest.margin)
        refuseBox(nest);
      read_[array].clear();
    }
    for (size_t axis = 0; axis < dimensions(); ++axis)
      if (!isInvariant(nest.origin[axis].toExpr()) ||
          nest.bound(axis, 0) + nest.margin[axis].before != nests_.back().bound(axis, 0) ||
          nest.bound(axis, 1) - nest.margin[axis].after != nests_.back().bound(axis, 1))
        refuseBox(nest);
    for (const Store &store : nest.body->stores)
      walk(store.value, [&](Expr e) { return noteUse(e, nest, covered); });
  }

  bool noteUse(Expr e, const GridNest &nest, const std::map<Expr, std::set<std::int64_t>> &stored) {
    if (std::ranges::count(nest.loops, e, &Loop::counter) > 0)
      throw Obstacle{"a cell's value depends on the counter '" + e->name + "'"};
    if (isHostScalar(e) && std::ranges::count(grid_.values, e) == 0)
      grid_.values.push_back(e);
    if (!e.is(Op::Load))
      return !isHostScalar(e) && e != step_.counter;
    const auto inner = [&](Expr part) { return noteUse(part, nest, stored); };
    walk(e[2], inner);
    if (!isOfTheGrid(e[0])) {
      walk(e[1], inner);
      return false;
    }
    const Expr array = sourceOf(e[0]);
    const Place place = placeOf(e[0], e[1], nest);
    Margin margin = nest.margin;
    for (size_t axis = 0; axis < dimensions(); ++axis) {
      const auto range = rangeOf(place.offsets[axis] - nest.origin[axis]);
      if (!range || e->value != kAtCell || place.member + bytesOf(e.type()) > place.cellBytes)
        throw Obstacle{"'" + array->name + "' is not read at fixed offsets from the cell"};
      if (stored.contains(array) && (range->first != 0 || range->second != 0))
        throw Obstacle{"the sweep of '" + array->name + "' is in place, so each rank's starts anew"};
      margin[axis] = {margin[axis].before - range->first, margin[axis].after + range->second};
    }
    widen(read_[array], margin);
    if (isTrue(e[2]))
      certain_.insert(array);
    return false;
  }

  void describe() {
    for (const Ring &ring : step_.rings)
      if (std::ranges::any_of(ring.arrays, [&](Expr array) { return certain_.contains(array); }))
        certain_.insert(ring.arrays.begin(), ring.arrays.end());
    for (const auto &[array, bytes] : cellBytes_) {
      if (!certain_.contains(array))
        throw Obstacle{"'" + array->name +
                       "' is read only under a test, and so need not exist; read it into a variable first"};
      const Expr next = std::ranges::find(loop_.inputs, array, &HostLoop::Input::now)->next;
      grid_.arrays.push_back(
          {fresh(Op::Param, Type::Pointer, array->name), array, next, bytes, read_[array], written_[array]});
    }
    if (grid_.arrays.size() > kMaxArrays || grid_.values.size() + loop_.series.size() > kMaxValues)
      throw Obstacle{fmt::format("a step has more than {} arrays or {} scalars", kMaxArrays, kMaxValues)};
    const GridNest &last = nests_.back();
    for (size_t axis = 0; axis < dimensions(); ++axis) {
      const std::string &name = last.loops[axis]->counter->name;
      grid_.axes.push_back(
          {last.bound(axis, 0).toExpr(), last.bound(axis, 1).toExpr(), fresh(Op::Param, Type::I64, name + "_end")});
    }
    grid_.values.push_back(integer(Type::U64, static_cast<std::int64_t>(hashOf(toString(region_)))));
  }

  /// Arrays may have their own names for one size.
  Polynomial givenExtent(size_t axis, const Polynomial &source) {
    if (axis == 0)
      return 0;
    Substitution &extents = grid_.axes[axis].extents;
    const Expr size = source.terms().size() == 1 && !source.asConstant() ? source.terms().begin()->first[0] : index(0);
    if (!extents.contains(source.toExpr()))
      extents[source.toExpr()] = fresh(
          Op::Param, Type::I64, size->name.empty() ? nests_.back().loops[axis]->counter->name + "_extent" : size->name);
    return Polynomial::atom(extents.at(source.toExpr()));
  }

  void rewrite(GridNest &nest) {
    Substitution counters;
    for (size_t axis = 0; axis < dimensions(); ++axis) {
      const Expr old = nest.loops[axis]->counter;
      const Polynomial end = Polynomial::atom(grid_.axes[axis].givenEnd) + nest.margin[axis].after - nest.origin[axis];
      counters[old] = located(fresh(Op::Counter, old.type(), old->name, {old[0], end.toExpr()}), old->site);
    }
    const auto subscript = [&](Expr array, Expr bytes) {
      const Place place = placeOf(array, bytes, nest);
      Polynomial cell;
      for (size_t axis = 0; axis < dimensions(); ++axis)
        cell = cell * givenExtent(axis, place.extents[axis]) + Polynomial::atom(nest.loops[axis]->counter) +
               place.offsets[axis];
      return (cell * place.cellBytes + place.member).toExpr();
    };
    Rewriter loads([&](Expr e) {
      return e.is(Op::Load) && isOfTheGrid(e[0]) ? rebuild(e, {e[0], subscript(e[0], e[1]), e[2]}) : e;
    });
    for (Store &store : nest.body->stores)
      store = {store.array, subscript(store.array, store.bytes), loads(store.value), store.guard, store.site};
    Rewriter renamed = substituter(counters);
    rewriteAll(*nest.body, std::ref(renamed));
    for (Loop *loop : nest.loops)
      loop->counter = counters.at(loop->counter);
  }

  /// The variables that the region hands back still get the program's own pointers.
  void replaceArrays() {
    Substitution given;
    for (const HostLoop::Grid::Array &array : grid_.arrays)
      given[array.source] = array.given;
    Rewriter replaced({}, [&](Expr e) { return given.contains(e) ? given.at(e) : isHostScalar(e) ? e : Expr(); });
    Region changed = region_;
    changed.objectBytes.clear();
    rewriteAll(changed, std::ref(replaced));
    changed.liveOuts = region_.liveOuts;
    changed.certainFields = region_.certainFields;
    changed.traps = region_.traps;
    changed.checks = region_.checks;
    region_ = std::move(changed);
  }

  Region &region_;
  HostLoop &loop_;
  Loop &step_;
  std::vector<GridNest> nests_;

  std::map<Expr, std::int64_t> cellBytes_;
  std::map<Expr, Margin> read_, written_; // Empty if it is not.
  std::set<Expr> certain_;                // to exist
  HostLoop::Grid grid_;
};

} // namespace

std::optional<std::string> freeGridSizes(RepeatedRegion &steps) {
  try {
    SizeFreer(steps).run();
    return std::nullopt;
  } catch (const Obstacle &obstacle) {
    return obstacle.reason;
  }
}

} // namespace systole
