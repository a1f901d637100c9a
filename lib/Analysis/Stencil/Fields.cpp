#include "Fields.h"

#include "Domains.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string inWords(const std::vector<Polynomial> &strides) {
  std::string words = strides.empty() ? "constants" : strides.size() == 1 ? "the stride " : "the strides ";
  for (size_t i = 0; i < strides.size(); ++i)
    words += (i == 0 ? "" : i + 1 < strides.size() ? ", " : " and ") + toString(strides[i].toExpr());
  return words;
}

Field fieldOf(Preconditions &preconditions, const Plan &plan, const std::vector<Expr> &arrays,
              const std::vector<Access> &accesses, size_t axes) {
  const ArrayPlan &array = plan.arrays.at(arrays[0]);
  const std::string &name = arrays[0]->name;
  std::vector<Polynomial> addresses;
  std::set<Expr> counters;
  for (const Access &access : accesses) {
    addresses.push_back(expandAddress(access.bytes).dividedBy(unitOf(array)));
    std::ranges::copy(access.counters(), std::inserter(counters, counters.end()));
  }
  const std::vector<Polynomial> strides = stridesOf(addresses, {counters.begin(), counters.end()});
  if (array.mixed)
    throw Obstacle{fmt::format("the elements of '{}' are of several types", name)};
  if (strides.size() != axes)
    throw Obstacle{fmt::format("'{}' is indexed by {}, which does not fit a grid of {} dimension{}", name,
                               inWords(strides), axes, axes == 1 ? "" : "s")};
  if (std::ranges::any_of(arrays, [&](Expr role) { return static_cast<bool>(plan.arrays.at(role).end); }))
    throw Obstacle{fmt::format("a test on the flat index of '{}' may end it in the middle of a row", name)};

  const Layout layout(preconditions.model(), accesses, unitOf(array));
  std::map<size_t, isl::set> byNest;
  for (const Access &access : accesses) {
    preconditions.model().extendBudget();
    const isl::set may = preconditions.overall(layout.touchedBy(access).may);
    if (const auto [known, isNew] = byNest.emplace(access.body, may); !may.is_subset(known->second))
      known->second = known->second.unite(may).coalesce();
  }
  isl::set touched = byNest.begin()->second;
  std::vector<isl::set> parts;
  for (const auto &[nest, part] : byNest) {
    touched = touched.unite(part).coalesce();
    parts.push_back(part);
  }
  assumeDistinct(preconditions, name, strides, layout, parts);
  return {arrays, array.type, strides, layout, touched};
}

} // namespace

Coordinates byAxis(std::vector<Polynomial> dimensions) {
  std::rotate(dimensions.begin(), dimensions.end() - 1, dimensions.end());
  return dimensions;
}

void assumeDistinct(Preconditions &preconditions, const std::string &array, const std::vector<Polynomial> &strides,
                    const Layout &layout, const std::vector<isl::set> &parts) {
  // The box around all parts at once would have a case for each way in which they may lie.
  std::vector<Extremum> firsts(strides.size(), Extremum(Op::Min)), lasts(strides.size(), Extremum(Op::Max));
  Expr fits = boolean(true);
  bool isEmpty = true;
  for (const isl::set &part : parts) {
    const std::optional<Box> box = layout.boxAround(part);
    if (!box)
      throw Obstacle{fmt::format("which part of '{}' is used cannot be known in advance", array)};
    for (size_t i = 1; !isFalse(box->when) && i < strides.size(); ++i) {
      firsts[i].add(box->ranges[i].first);
      lasts[i].add(box->ranges[i].last);
      isEmpty = false;
    }
  }
  for (size_t i = 1; !isEmpty && i < strides.size(); ++i) {
    const Polynomial extent = toPolynomial(lasts[i].value() - firsts[i].value(), 64) + 1;
    fits = both(fits, lessEqual(index(0), (strides[i - 1] - extent * strides[i]).toExpr()));
  }
  if (isFalse(fits))
    throw Obstacle{fmt::format("reads of '{}' run from one row into the next", array)};
  preconditions.assume(fits);
}

Coordinates Field::coordinatesOf(Expr bytes) const {
  return byAxis(subscriptsOf(expandAddress(bytes).dividedBy(bytesOf(type)), strides));
}

Stream Field::streamOf(Expr array) const {
  Stream stream = {array, type, index(0), {index(1), index(0), index(0)}};
  std::ranges::transform(byAxis(strides), stream.strides.begin(),
                         [](const Polynomial &stride) { return stride.toExpr(); });
  return stream;
}

Fields::Fields(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests, const Repeat *loop,
               const std::set<Expr> &records)
    : axes_(nests[preconditions.mainNest()].loops.size()) {
  if (axes_ < 1 || axes_ > kAxes.size())
    throw Obstacle{axes_ < 1 ? "none of the statements is in a loop over cells" : "a nest has more than three loops"};
  std::map<std::vector<Expr>, std::vector<Access>> groups;
  for (size_t number = 0; const Nest &nest : nests)
    for (const Access &access : accessesOf(nest.body, nest.loops, number++)) {
      std::vector<Expr> arrays = {access.array};
      for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
        arrays = std::ranges::count(ring.roles, access.array) > 0 ? ring.roles : arrays;
      groups[arrays].push_back(access);
    }
  for (const auto &[arrays, accesses] : groups)
    if (arrays.size() > 1 || (std::ranges::any_of(accesses, &Access::writes) && !records.contains(arrays[0])))
      fields_.push_back(fieldOf(preconditions, plan, arrays, accesses, axes_));
}

const Field *Fields::find(Expr array) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const Field &field) { return std::ranges::count(field.arrays, array) > 0; });
  return found == fields_.end() ? nullptr : &*found;
}

const Field &Fields::of(Expr array) const {
  const Field *field = find(array);
  if (!field)
    throw std::logic_error(array->name + " is no field");
  return *field;
}

Sides Fields::sidesOf(const Box &box) const {
  Sides sides;
  for (size_t axis = 0; axis < axes_; ++axis) {
    const Range &range = box.ranges.at(static_cast<size_t>(dimensionOf(axis)));
    sides.emplace_back(range.first, select(box.when, collectTerms(range.last + index(1)), range.first));
  }
  return sides;
}

} // namespace systole
