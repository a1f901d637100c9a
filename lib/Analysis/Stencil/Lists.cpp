#include "Lists.h"

#include "FlatIndices.h"
#include "Probes.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kWidestSpread = 8;

bool readsAnyOf(Expr e, const std::set<Expr> &arrays) {
  return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) { return arrays.contains(read[0]); });
}

/// Whether each of the nest's loops moves one subscript, by a constant.
bool isAlongAxes(const Access &access, const Nest &nest, const std::vector<Polynomial> &strides) {
  const std::vector<Polynomial> subscripts =
      subscriptsOf(expandAddress(access.bytes).dividedBy(bytesOf(access.type)), strides);
  return std::ranges::all_of(nest.counters(), [&](Expr counter) {
    int moved = 0;
    for (Polynomial subscript : subscripts) {
      const Polynomial factor = subscript.extractFactorOf(counter);
      moved += !factor.asConstant() || dependsOn(subscript.toExpr(), counter) ? 2 : !factor.isZero();
    }
    return moved <= 1;
  });
}

/// Whether some store may be made, as far as that does not depend on the steps' results.
Expr whenUsed(const Body &body, const std::set<Expr> &written) {
  Expr any = boolean(false);
  for (const Store &store : body.stores) {
    std::vector<Expr> conditions = conjunctsOf(store.guard);
    std::erase_if(conditions, [&](Expr condition) { return readsAnyOf(condition, written); });
    any = either(any, allOf(conditions));
  }
  return any;
}

/// Patches do not wait for each other, and each step of a receiver that moves may be another patch's.
void requireRecordOfEachStep(const Nest &nest, Expr element, Expr step) {
  Rewriter unguarded([](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], boolean(true)}) : e; });
  for (const Store &store : dependsOn(unguarded(element), step) ? nest.body.stores : std::vector<Store>{})
    if (Polynomial rest = expandAddress(store.bytes);
        rest.extractFactorOf(step).isZero() || dependsOn(rest.toExpr(), step))
      throw Obstacle{
          fmt::format("the receivers at line {} move, and store to the same elements of '{}' in several steps",
                      store.site.line, store.array->name)};
}

class ListPlacer {
public:
  using SweepOf = std::function<std::optional<Placement>(const Field &)>;

  ListPlacer(const Nest &nest, const Fields &fields, const SweepOf &sweepOf)
      : nest_(nest), fields_(fields), sweepOf_(sweepOf), swept_(fields.axes()) {}

  PlacedList place(const std::set<Expr> &written, Expr step) {
    const auto isField = [&](Expr array) { return fields_.find(array) != nullptr; };
    const auto stored = std::ranges::count_if(nest_.body.stores, isField, &Store::array);
    const std::optional<Access> centre = centreOf(nest_.body, isField);
    if (!centre || (stored > 0 && stored < std::ssize(nest_.body.stores)) || readsAnyOf(centre->bytes, written))
      throw Obstacle{fmt::format("the cells of line {} depend on the steps' results, or lie in an array that no "
                                 "nest sweeps",
                                 line_)};
    centre_ = expandAddress(centre->bytes).dividedBy(bytesOf(centre->type));
    strides_ = fields_.of(centre->array).strides;

    Update &update = list_.placed.update = {nest_.body, {}};
    update.observes = stored == 0;
    Rewriter restate(
        [&](Expr e) { return e.is(Op::Load) && isField(e[0]) ? rebuild(e, {e[0], offsetsOf(e[0], e[1]), e[2]}) : e; });
    rewriteAll(update.body, std::ref(restate));
    for (Store &store : update.body.stores)
      if (!update.observes)
        store.bytes = offsetsOf(store.array, store.bytes);

    const Expr element = binary(Op::Div, centre->bytes, index(bytesOf(centre->type)));
    update.list = {nest_.loops, fields_.of(centre->array).streamOf(centre->array), element,
                   whenUsed(nest_.body, written), spread_};
    if (update.observes)
      requireRecordOfEachStep(nest_, element, step);
    Intersection allowed(fields_.axes());
    allowed.narrowTo(swept_.sides(), spread_);
    update.domain = allowed.sides();
    for (auto &[array, cone] : list_.placed.reads)
      cone = spread_;
    return list_;
  }

private:
  /// The access is as far from the entry's cell as one that is moved likewise is from the cell of a sweep.
  Expr offsetsOf(Expr array, Expr bytes) {
    const Field &field = fields_.of(array);
    std::optional<Placement> sweep = sweepOf_(field);
    if (!sweep || field.strides != strides_)
      throw Obstacle{
          fmt::format("line {} uses cells of '{}', which no nest sweeps in the same shape", line_, array->name)};
    const Expr swept = sweep->nest.body.stores.front().bytes;
    const Polynomial apart = expandAddress(bytes) - centre_ * bytesOf(field.type);
    const Coordinates moved = field.coordinatesOf((expandAddress(swept) + apart).toExpr());
    std::vector<Expr> offsets(kAxes.size(), zero(Type::I32));
    for (size_t axis = 0; axis < moved.size(); ++axis) {
      const Polynomial offset = moved[axis] - sweep->cell[axis];
      const std::optional<Reach> reach = reachOf(offset.toExpr());
      if (!reach || nest_.varies(offset.toExpr()) || std::max(-reach->min, reach->max) > kWidestSpread)
        throw Obstacle{fmt::format("one entry of the list at line {} may use cells of '{}' that lie far apart", line_,
                                   array->name)};
      spread_.at(axis).include(*reach);
      offsets[axis] = offset.toExpr(Type::I32);
    }
    if (list_.placed.reads.try_emplace(array).second) {
      swept_.narrowTo(sweep->boxes.front());
      sweep->nest.body = {{}, {intern(Op::Load, field.type, {array, swept, boolean(true)})}};
      sweep->boxes.clear();
      sweep->isListed = true;
      list_.reads.push_back(std::move(*sweep));
    }
    return intern(Op::Tap, Type::I64, offsets);
  }

  const Nest &nest_;
  const Fields &fields_;
  const SweepOf &sweepOf_;
  const unsigned line_ = nest_.site().line;
  Polynomial centre_; // in elements
  std::vector<Polynomial> strides_;
  Cone spread_ = {};
  Intersection swept_;
  PlacedList list_;
};

} // namespace

std::set<size_t> findLists(const std::vector<Launch> &launches, const Repeat &loop) {
  std::set<Expr> written, read;
  for (const Launch &launch : launches)
    for (const Access &access : accessesOf(launch.nest.body, {}))
      for (const Expr array : rotationOf(access.array, &loop))
        if (access.writes || !isOwnElement(access, launch.nest.body))
          (access.writes ? written : read).insert(array);

  std::set<size_t> lists;
  std::vector<Nest> others;
  for (size_t i = 0; i < launches.size(); ++i) {
    const Nest &nest = launches[i].nest;
    const bool gathers = std::ranges::any_of(collect(expressionsOf(nest.body), Op::Load),
                                             [&](Expr e) { return written.contains(e[0]) && e[1]->loads; });
    const bool records = !launches[i].reduction && std::ranges::none_of(nest.body.stores, [&](const Store &store) {
      return read.contains(store.array) || store.array.is(Op::Temporary);
    });
    if (launches[i].is<Scatter>() || (gathers && records))
      lists.insert(i);
    else
      others.push_back(nest);
  }
  if (others.empty())
    return {};
  const auto strides = stridesOfSweeps(others, &loop);
  for (size_t i = 0; i < launches.size(); ++i) {
    const Nest &nest = launches[i].nest;
    const auto centre =
        centreOf(nest.body, [&](Expr array) { return strides.contains(array) && written.contains(array); });
    if (centre && !launches[i].reduction && launches[i].is<Parallel, Systolic>() &&
        nest.loops.size() < strides.at(centre->array).size() &&
        (!isAlongAxes(*centre, nest, strides.at(centre->array)) ||
         (!centre->writes && dependsOn(centre->bytes, loop.loop.counter))))
      lists.insert(i);
  }
  return lists;
}

PlacedList placeList(const Nest &nest, const Fields &fields, const std::set<Expr> &written, Expr step,
                     const std::function<std::optional<Placement>(const Field &)> &sweepOf) {
  return ListPlacer(nest, fields, sweepOf).place(written, step);
}

} // namespace systole
