// A read at the far end of the grid is near, if the grid is taken as a ring. With cells 0..n-1:
//
//   (x + 1) % n       is 1 or 1 - n cells from x, and so always 1
//   f[0] = f[n - 2]   reads n - 2 cells on, and so 2 back
#include "Offsets.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kFarthestRead = 16;

bool isNear(const std::optional<Reach> &reach) {
  return reach && reach->min >= -kFarthestRead && reach->max <= kFarthestRead;
}

/// Whatever the parameters.
std::optional<Reach> nearReachOf(const isl::set &values) {
  const isl::set all = values.project_out_all_params();
  if (all.is_empty())
    return Reach{};
  const isl::val min = all.dim_min_val(0), max = all.dim_max_val(0);
  if (!min.is_int() || !max.is_int() || min.lt(-kFarthestRead) || max.gt(kFarthestRead))
    return std::nullopt;
  return Reach{static_cast<int>(min.num_si()), static_cast<int>(max.num_si())};
}

isl::set between(const isl::set &values, long min, long max) {
  const auto bound = [&](long value) {
    return isl::multi_val(values.space(), isl::val_list(isl::val(values.ctx(), value)));
  };
  return isl::set::universe(values.space()).lower_bound(bound(min)).upper_bound(bound(max));
}

isl::set shifted(const isl::set &values, const isl::pw_aff &by) {
  const isl::pw_aff value = values.space().identity_multi_aff_on_domain().at(0);
  return values.apply(value.add(by.insert_domain(values.space())).as_map());
}

/// In 32 bits where the source's own arithmetic is.
Expr spelt(const Polynomial &offset) {
  return offset.toExpr(offset.hasAtom([](Expr atom) { return !preservesValue(atom.type(), Type::I32); }) ? Type::I64
                                                                                                         : Type::I32);
}

/// As `3 * x` and `x / 2` are.
bool isScaled(const Polynomial &coordinate) {
  return std::ranges::any_of(coordinate.terms(), [](const auto &term) {
    const auto &[monomial, coefficient] = term;
    return monomial.size() == 1 && !isInvariant(monomial[0]) &&
           (monomial[0].is(Op::Div) || (monomial[0].is(Op::Counter) && std::abs(coefficient) > 1));
  });
}

/// The values of an offset where its load is made.
isl::set valuesOf(Preconditions &preconditions, const Nest &nest, const Polynomial &offset, Expr guard) {
  Model &model = preconditions.model();
  model.extendBudget();
  std::vector<Expr> tests = conjunctsOf(whereItMayHold(guard)), counters = nest.counters();
  std::erase_if(tests, [masks = model.masksIn(allOf(tests))](Expr test) { return masks.contains(test); });
  for (const Expr e : {offset.toExpr(), allOf(tests)})
    counters.insert(counters.end(), e->variables.begin(), e->variables.end());
  const Value value = model.subscriptOf(offset, false);
  const Truth made = meet(model.domainOf(counters), model.truthOf(allOf(tests)));
  const isl::id name(model.ctx(), "s0");
  return preconditions.overall(
      made.it.intersect(made.facts)
          .intersect(value.facts)
          .intersect(model.parameter(name).eq_set(value.it))
          .unbind_params(isl::multi_id(isl::space::unit(model.ctx()).add_unnamed_tuple(1), isl::id_list(name))));
}

/// The cells of a halo compute on garbage, which must not lead them out of a constant table. For other arrays, see
/// Routine::holdLoads.
Expr heldToItsTable(Expr read) {
  if (!read[0].is(Op::Table) || read[1].is(Op::Constant) || (!isData(read[1]) && !isData(read[2])))
    return read;
  const std::int64_t size = bytesOf(read.type()),
                     count = std::ssize(read[0]->operands) * bytesOf(read[0][0].type()) / size;
  const std::optional<Expr> element = divideExactly(read[1], size);
  if (!element)
    throw Obstacle{fmt::format("the data decides what line {} reads of '{}'", read->site.line, read[0]->name)};
  const Expr held = binary(Op::Min, convert(Type::U32, *element), integer(Type::U32, count - 1));
  return rebuild(read, {read[0], toIndex(held) * index(size), read[2]});
}

} // namespace

const Offsets::Grid &Offsets::grid() {
  if (grid_)
    return *grid_;
  isl::set touched = fields_.all().front().touched;
  for (const Field &field : fields_.all())
    touched = touched.unite(field.touched).coalesce();
  return grid_.emplace(touched.max_multi_pw_aff().sub(touched.min_multi_pw_aff()),
                       preconditions_.model().boxAround(touched));
}

std::optional<Offsets::Offset> Offsets::wrappedOffset(const isl::set &values, const Polynomial &offset, size_t axis) {
  const auto &[extents, box] = grid();
  const int dimension = fields_.dimensionOf(axis);
  const isl::pw_aff period = extents.at(dimension).add_constant(1);
  const isl::set images = values.unite(shifted(values, period)).unite(shifted(values, period.neg()));
  if (!box)
    return std::nullopt;
  const Range &range = box->ranges[static_cast<size_t>(dimension)];
  const Expr length = collectTerms(range.last + index(1) - range.first);
  const long half = std::min<long>(preconditions_.sample().valueOf(length).value_or(0) / 2, kFarthestRead);
  const std::optional<Reach> reach =
      nearReachOf(preconditions_.typical(images).intersect(between(values, -half, half)));
  if (!reach)
    return std::nullopt;
  const isl::set near = between(values, reach->min, reach->max);
  if (!preconditions_.assumeEmpty(
          values.subtract(near).subtract(shifted(near, period)).subtract(shifted(near, period.neg()))))
    return std::nullopt;

  preconditions_.assume(box->when);
  periods_.at(axis) = {range.first, collectTerms(range.last + index(1))};
  const Expr far = offset.toExpr();
  if (reach->width() == 1)
    return Offset{integer(Type::I32, reach->min), *reach};
  return Offset{
      select(less(index(reach->max), far), far - length, select(less(far, index(reach->min)), far + length, far)),
      *reach};
}

std::optional<Offsets::Offset> Offsets::nearOffset(const Nest &nest, const Polynomial &offset, Expr guard,
                                                   size_t axis) {
  if (const std::optional<Reach> reach = reachOf(offset.toExpr()); reach && isNear(reach))
    return Offset{offset.toExpr(Type::I32), *reach};
  const isl::set values = valuesOf(preconditions_, nest, offset, guard);
  std::optional<Reach> reach = nearReachOf(values);
  if (!reach)
    reach = nearReachOf(preconditions_.typical(values));
  if (reach && preconditions_.assumeEmpty(values.subtract(between(values, reach->min, reach->max))))
    return Offset{spelt(offset), *reach};
  return wrappedOffset(values, offset, axis);
}

Offsets::Restated Offsets::restate(const Placement &placement) {
  Restated restated = {placement.nest.body, {}};
  std::map<std::tuple<Polynomial, Expr, size_t>, std::optional<Offset>> known;
  const auto addressOf = [](std::vector<Expr> offsets) {
    offsets.resize(kAxes.size(), zero(Type::I32));
    return intern(Op::Tap, Type::I64, offsets);
  };
  Rewriter restateRead([&](Expr read) {
    if (!read.is(Op::Load))
      return read;
    if (isData(read[1]) && fields_.find(read[0]))
      throw Obstacle{fmt::format("the data decides what line {} reads of '{}'", read->site.line, read[0]->name)};
    read = heldToItsTable(read);
    const Field *field = fields_.find(read[0]);
    if (!field)
      return read;
    std::vector<Expr> offsets;
    Cone cone = {};
    for (const Polynomial &coordinate : field->coordinatesOf(read[1])) {
      const size_t axis = offsets.size();
      const auto [entry, isNew] = known.try_emplace({coordinate - placement.cell[axis], read[2], axis});
      std::optional<Offset> &offset = entry->second;
      if (isNew)
        offset = nearOffset(placement.nest, coordinate - placement.cell[axis], read[2], axis);
      if (!offset && isScaled(coordinate))
        throw Obstacle{
            fmt::format("line {} reads '{}' with another stride than it writes with", read->site.line, read[0]->name)};
      if (!offset)
        throw Obstacle{fmt::format("line {} may read '{}' more than {} cells from the one that it writes",
                                   read->site.line, read[0]->name, kFarthestRead)};
      offsets.push_back(offset->value);
      cone.at(axis) = offset->reach;
    }
    restated.reads.try_emplace(read[0], cone).first->second.include(cone);
    return rebuild(read, {read[0], addressOf(offsets), read[2]});
  });
  rewriteAll(restated.body, std::ref(restateRead));
  for (Store &store : restated.body.stores)
    if (!placement.observes)
      store.bytes = addressOf({});
  return restated;
}

} // namespace systole
