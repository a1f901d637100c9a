#include "Fields.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Footprints.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// From largest stride first to lanes, march, middle.
template <class T> std::vector<T> byAxis(std::vector<T> dimensions) {
  std::rotate(dimensions.begin(), dimensions.end() - 1, dimensions.end());
  return dimensions;
}

Sides sidesOf(const Layout &layout, const isl::set &written, const Access &store) {
  const std::optional<Box> box = layout.boxAround(written);
  if (!box || !isWrittenAsOneBox(written))
    throw Obstacle{
        fmt::format("the cells of '{}' that line {} writes are not one box", store.array->name, store.site.line)};
  Sides sides;
  for (const Range &range : box->ranges)
    sides.emplace_back(range.first, select(box->when, collectTerms(range.last + index(1)), range.first));
  return byAxis(sides);
}

void requirePlain(const Launch &launch) {
  const unsigned line = launch.nest.site().line;
  if (launch.is<Contraction>())
    throw Obstacle{fmt::format("the nest at line {} is a contraction", line)};
  if (launch.reduction ||
      std::ranges::any_of(launch.nest.body.stores, [](const Store &s) { return s.array.is(Op::Temporary); }))
    throw Obstacle{fmt::format("line {} computes a scalar on the device", line)};
  if (!launch.inspected.empty())
    throw Obstacle{
        fmt::format("the data decides what the nest at line {} reads of '{}'", line, launch.inspected[0]->name)};
  if (std::ranges::any_of(launch.nest.loops, &NestLoop::serial) || !isTrue(launch.inBounds))
    throw Obstacle{fmt::format("the cells of the nest at line {} are not a box of independent ones", line)};
}

} // namespace

Coordinates Field::coordinatesOf(Expr bytes) const {
  return byAxis(subscriptsOf(expandAddress(bytes).dividedBy(bytesOf(type)), strides));
}

Stream Field::streamOf(Expr array) const {
  Stream stream = {array, type, index(0), {index(1), index(0), index(0)}};
  std::ranges::transform(byAxis(strides), stream.strides.begin(),
                         [](const Polynomial &stride) { return stride.toExpr(); });
  return stream;
}

Fields::Fields(Model &model, const Plan &plan, std::span<const Command> launches, const Repeat *loop)
    : step_(loop ? loop->loop.counter : Expr()), distinct_(boolean(true)) {
  std::map<Expr, std::vector<Access>> groups; // by the first array of each field
  std::map<Expr, std::vector<Expr>> members;
  for (size_t number = 0; const Command &command : launches) {
    const auto &launch = std::get<Launch>(command);
    requirePlain(launch);
    axes_ = std::max(axes_, launch.nest.loops.size());
    for (const Access &access : accessesOf(launch.nest.body, launch.nest.loops, number++)) {
      std::vector<Expr> arrays = {access.array};
      for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
        arrays = std::ranges::count(ring.roles, access.array) > 0 ? ring.roles : arrays;
      groups[arrays[0]].push_back(access), members[arrays[0]] = arrays;
    }
  }
  if (axes_ < 1 || axes_ > 3)
    throw Obstacle{"the nests do not have one, two or three loops"};

  for (const auto &[first, accesses] : groups) {
    const ArrayPlan &array = plan.arrays.at(first);
    std::vector<Polynomial> addresses;
    std::set<Expr> counters;
    for (const Access &access : accesses) {
      addresses.push_back(expandAddress(access.bytes).dividedBy(unitOf(array)));
      std::ranges::copy(access.counters(), std::inserter(counters, counters.end()));
    }
    Field field = {members.at(first), array.type, stridesOf(addresses, {counters.begin(), counters.end()})};
    field.written = field.arrays.size() > 1 || std::ranges::any_of(accesses, &Access::writes);
    const bool conforms = !array.mixed && !array.table && field.strides.size() == axes_;
    if (field.written && !conforms)
      throw Obstacle{
          fmt::format("'{}' is not a plain array with a dimension for each of the {} loops", first->name, axes_)};
    if (field.written)
      examine(model, field, accesses);
    if (conforms)
      fields_.push_back(std::move(field));
  }
}

void Fields::examine(Model &model, Field &field, const std::vector<Access> &accesses) {
  const Layout layout(model, accesses, bytesOf(field.type));
  std::optional<isl::set> touched, stored;
  std::vector<isl::set> certain, guarded;
  field.covered = field.arrays.size() == 1;
  for (const Access &access : accesses) {
    model.extendBudget();
    const Touched elements = layout.touchedBy(access);
    const isl::set may = model.eliminate(elements.may);
    touched = touched ? (may.is_subset(*touched) ? *touched : touched->unite(may).coalesce()) : may;
    certain.push_back(elements.must);
    if (access.writes && !isTrue(access.guard)) {
      guarded_[{access.array, access.bytes, access.guard}] = sidesOf(layout, may, access);
      guarded.push_back(hullOf(may));
    }
    if (!access.writes)
      field.covered = field.covered && stored && may.is_subset(*stored);
    else if (elements.exact && (!step_ || !dependsOn(access.guard, step_)))
      stored = stored ? stored->unite(may).coalesce() : may;
  }

  for (isl::set untouched : guarded) {
    for (auto set = certain.begin(); set != certain.end() && !untouched.is_empty(); ++set)
      untouched = untouched.subtract(model.eliminate(*set)).coalesce();
    field.hasUntouchedCells |= !untouched.is_empty();
  }

  const std::optional<Box> box = touched ? layout.boxAround(*touched) : std::nullopt;
  Expr fits = boolean(box.has_value());
  for (size_t i = 1; box && i < axes_; ++i) {
    const Polynomial extent = toPolynomial(box->ranges[i].last - box->ranges[i].first, 64) + 1;
    fits = both(fits, lessEqual(index(0), (field.strides[i - 1] - extent * field.strides[i]).toExpr()));
  }
  if (!box || isFalse(fits))
    throw Obstacle{fmt::format("reads of '{}' run from one row into the next", field.arrays[0]->name)};
  distinct_ = both(distinct_, either(negate(box->when), fits));
}

const Field *Fields::find(Expr array) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const Field &field) { return std::ranges::count(field.arrays, array) > 0; });
  return found == fields_.end() ? nullptr : &*found;
}

Placement Fields::place(const Nest &nest, const Store &store) const {
  Placement placement = {find(store.array)->coordinatesOf(store.bytes), {}, {}};
  for (size_t axis = 0; axis < axes_; ++axis) {
    Polynomial offset = placement.cell[axis], first = 0, end = 1;
    for (const Expr counter : nest.counters())
      if (offset.coefficient({counter}) == 1 &&
          placement.counters.emplace(counter, std::pair(axis, offset - Polynomial::atom(counter))).second) {
        offset = placement.counters.at(counter).second;
        first = toPolynomial(counter[0], 64), end = toPolynomial(counter[1], 64);
        break;
      }
    const auto &[from, to] = placement.domain.emplace_back((first + offset).toExpr(), (end + offset).toExpr());
    if (nest.varies(from))
      throw Obstacle{fmt::format("the store to '{}' at line {} does not go to consecutive cells", store.array->name,
                                 store.site.line)};
    if (step_ && (dependsOn(from, step_) || dependsOn(to, step_)))
      throw Obstacle{fmt::format("the cells of '{}' that line {} writes move from step to step", store.array->name,
                                 store.site.line)};
  }
  if (placement.counters.size() != nest.loops.size())
    throw Obstacle{
        fmt::format("the store to '{}' at line {} does not move with each loop", store.array->name, store.site.line)};
  return placement;
}

} // namespace systole
