#include "Scalars.h"

#include "Batches.h"
#include "FlatIndices.h"
#include "Lists.h"
#include "MovingCells.h"
#include "Probes.h"
#include "Strides.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

void requirePlain(const Launch &launch, bool repeats, bool isList) {
  const unsigned line = launch.nest.site().line;
  const auto *scatter = launch.as<Scatter>();
  if (isList && scatter && scatter->changes.empty() && isFalse(scatter->isSharedOut))
    throw Obstacle{fmt::format("a source at line {} may read a cell that another stores to", line)};
  const bool hasTemporaries =
      std::ranges::any_of(launch.nest.body.stores, [](const Store &s) { return s.array.is(Op::Temporary); });
  if (launch.as<Contraction>())
    throw Obstacle{fmt::format("the nest at line {} is a matrix product or a layer", line)};
  if (launch.testsTaps)
    throw Obstacle{fmt::format("line {} stores only where one of its taps passes a test", line)};
  if (scatter && (!isList || !scatter->changes.empty()))
    throw Obstacle{fmt::format("the data decides where line {} stores", line)};
  if (repeats ? hasTemporaries && !launch.nest.loops.empty() : hasTemporaries || launch.reduction)
    throw Obstacle{fmt::format("line {} computes a scalar on the device", line)};

  if (!scatter && (!launch.is<Parallel, Systolic>() || std::ranges::any_of(launch.nest.loops, &NestLoop::serial)))
    throw Obstacle{fmt::format("each cell of the nest at line {} needs the ones before", line)};
}

/// When it needs no survey. `(x - 4 + w) % w` needs one only in a grid under 4 cells wide.
Expr whenReadsAreKnown(const Plan &plan, const Launch &launch, const Repeat *loop) {
  const Sample sample(launch.nest.counters(), Sample::Large);
  Expr known = boolean(true);
  const auto isDecided = [&](Expr array) { return dataDecidesReads(expressionsOf(launch.nest.body), array); };
  if (launch.isSurveyed && std::ranges::any_of(launch.inspected, isDecided))
    return known;
  for (const Expr inspected : launch.inspected) {
    std::vector<Expr> arrays = {inspected};
    for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
      arrays = std::ranges::count(ring.roles, inspected) > 0 ? ring.arrays : arrays;
    for (const Expr array : arrays)
      for (const auto &[touch, box] : plan.arrays.at(array).boxes)
        if (touch == Touch::MayRead || touch == Touch::MayReadAnywhere)
          known = both(known, negate(box.when));
    if (plan.arrays.at(arrays[0]).isRotating || sample.valueOf(convert(Type::I32, known)) != 1)
      throw Obstacle{fmt::format("what the nest at line {} reads of '{}' is not known in advance",
                                 launch.nest.site().line, inspected->name)};
  }
  return known;
}

Expr conditionsOf(const Launch &launch, Expr step, bool byStep) {
  std::vector<Expr> conditions = conjunctsOf(launch.when);
  std::erase_if(conditions, [&](Expr condition) { return byStep != (step && dependsOn(condition, step)); });
  return allOf(conditions);
}

/// Without the loads that its terms make.
std::vector<Access> scalarAccessesOf(const Launch &scalar) {
  if (!scalar.reduction)
    return accessesOf(scalar.nest.body, {});
  Body homes;
  for (size_t i = 0; const Carry &carry : scalar.reduction->carries) {
    homes.stores.push_back(carry.storeHome(carry.initial, scalar.reduction->after[i++]));
    homes.terms.push_back(carry.initial);
  }
  return accessesOf(homes, {});
}

/// Whether each step sets its scalars anew, and leaves them nowhere but in its own temporary elements.
bool startsAfresh(const std::vector<Launch> &scalars, const std::set<Expr> &written, Expr step) {
  std::set<std::pair<Expr, Expr>> set;
  for (const Launch &scalar : scalars)
    for (const Access &access : scalarAccessesOf(scalar)) {
      const bool isCertain = access.writes && isTrue(access.guard) && !dependsOn(scalar.when, step);
      if (written.contains(access.array) &&
          (!access.array.is(Op::Temporary) || (!isCertain && !set.contains({access.array, access.bytes}))))
        return false;
      if (isCertain)
        set.insert({access.array, access.bytes});
    }
  return true;
}

void requireApart(const std::vector<Access> &accesses, Site site, const std::set<Expr> &arrays, const char *what) {
  for (const Access &access : accesses)
    if (arrays.contains(access.array))
      throw Obstacle{
          fmt::format("line {} uses '{}', {}", (access.site ? access.site : site).line, access.array->name, what)};
}

/// A ring counts as swept, and as written.
std::set<Expr> arraysOf(const std::vector<Launch> &launches, const Repeat *loop, bool onlyWritten) {
  std::set<Expr> arrays;
  for (const Launch &launch : launches)
    for (const Access &access : accessesOf(launch.nest.body, {}))
      if (onlyWritten ? access.writes : !launch.nest.loops.empty() && !access.array.is(Op::Temporary))
        arrays.insert(access.array);
  for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
    arrays.insert(ring.roles.begin(), ring.roles.end());
  return arrays;
}

/// Takes out of the launches their reductions, and their statements on arrays that no nest sweeps.
std::vector<Launch> takeScalars(std::vector<Launch> &launches, const Repeat &loop, const std::set<Expr> &records) {
  std::set<Expr> swept = arraysOf(launches, &loop, false);
  swept.insert(records.begin(), records.end());
  std::vector<Launch> scalars;
  for (Launch &launch : launches) {
    if (launch.reduction)
      scalars.push_back(launch);
    if (!launch.nest.loops.empty())
      continue;
    Launch scalar = launch;
    std::erase_if(launch.nest.body.stores, [&](const Store &store) { return !swept.contains(store.array); });
    std::erase_if(scalar.nest.body.stores, [&](const Store &store) { return swept.contains(store.array); });
    if (!scalar.nest.body.stores.empty())
      scalars.push_back(std::move(scalar));
  }
  return scalars;
}

void decideScalars(PartedStep &step, const Plan &plan, const std::vector<Launch> &launches, const Repeat &loop) {
  std::set<Expr> written;
  for (const Launch &scalar : step.scalars)
    for (const Access &access : scalarAccessesOf(scalar))
      if (access.writes)
        written.insert(access.array);
  for (const Launch &launch : launches)
    if (!launch.nest.loops.empty() || !launch.nest.body.stores.empty())
      requireApart(accessesOf(launch.nest.body, {}), launch.nest.site(), written,
                   "which the GPU works out anew in each step");

  const bool looksAhead = plan.hostLoop && plan.hostLoop->looksAhead;
  const bool isFresh = startsAfresh(step.scalars, written, loop.loop.counter);
  if (isFresh && !looksAhead) {
    step.dropsScalars = !step.scalars.empty();
    for (const Launch &scalar : std::exchange(step.scalars, {})) {
      std::vector<Expr> roots = scalar.reduction ? expressionsOf(*scalar.reduction) : expressionsOf(scalar.nest.body);
      roots.insert(roots.end(), scalar.nest.body.terms.begin(), scalar.nest.body.terms.end());
      for (const Expr read : collect(roots, Op::Load))
        step.readAtLast.insert(read[0]);
    }
    return;
  }
  if (looksAhead && (!isFresh || !step.records.empty()))
    throw Obstacle{"the steps keep a record, and so cannot run before the host has asked for them"};
  const std::set<Expr> fields = arraysOf(launches, &loop, true);
  for (const Launch &scalar : step.scalars) {
    requireApart(scalarAccessesOf(scalar), scalar.nest.site(), fields,
                 "which a pass keeps in registers between its steps");
    if (scalar.reduction)
      std::ranges::copy(scalar.reduction->parts, std::back_inserter(step.totals.parts));
  }
}

} // namespace

Body onlyWhere(Expr condition, Body body, const Accumulation &totals) {
  if (isTrue(condition))
    return body;
  Rewriter guard([&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(condition, e[2])}) : e; });
  rewriteAll(body, std::ref(guard));
  for (Store &store : body.stores)
    store.guard = both(condition, store.guard);
  for (size_t i = 0; i < body.terms.size(); ++i)
    body.terms[i] = select(condition, body.terms[i], totals.parts[i].identity);
  return body;
}

PartedStep partStep(const Plan &plan, std::span<const Command> commands, const Repeat *loop) {
  const Expr counter = loop ? loop->loop.counter : Expr();
  std::vector<Launch> launches;
  PartedStep step;
  for (const Command &command : commands) {
    const auto *launch = std::get_if<Launch>(&command);
    if (!launch)
      throw Obstacle{"it holds another loop whose iterations depend on each other"};
    launches.push_back(*launch);
  }
  const std::set<size_t> lists = loop ? findLists(launches, *loop) : std::set<size_t>{};
  for (size_t i = 0; const Launch &launch : launches) {
    const bool isList = lists.contains(i++);
    requirePlain(launch, loop, isList);
    if (!isList || !launch.isSurveyed)
      step.conditions.push_back(whenReadsAreKnown(plan, launch, loop));
    const auto *scatter = launch.as<Scatter>();
    step.conditions.push_back(scatter  ? scatter->isSharedOut
                              : isList ? boolean(true)
                                       : conditionsOf(launch, counter, false));
  }
  step.batch = loop && lists.empty() ? takeBatch(launches, *loop) : std::nullopt;
  if (!step.batch) // Its records are fields, of the wrong shape.
    step.records = findRecords(launches, lists, loop);
  if (loop) {
    step.scalars = takeScalars(launches, *loop, step.records);
    decideScalars(step, plan, launches, *loop);
  }

  std::set<Expr> fields = arraysOf(launches, loop, true);
  std::erase_if(fields, [&](Expr array) { return step.records.contains(array); });
  size_t axes = 0;
  for (const Launch &launch : launches)
    axes = std::max(axes, launch.nest.loops.size());
  std::optional<int> members;
  size_t part = 0;
  for (Launch &launch : launches) {
    Body &body = launch.nest.body;
    if (const std::vector<Expr> own = std::exchange(body.terms, {}); !own.empty() && !step.totals.parts.empty()) {
      std::ranges::transform(step.totals.parts, std::back_inserter(body.terms), &Accumulation::Part::identity);
      for (const Expr term : own)
        body.terms[part++] = term;
    }
    if (body.stores.empty() && body.terms.empty())
      continue;
    if (lists.contains(static_cast<size_t>(&launch - launches.data()))) {
      step.lists.emplace(step.nests.size(),
                         Nest{launch.nest.loops, onlyWhere(both(launch.when, launch.inBounds), body, {})});
      continue;
    }
    const auto [nest, cells] = withUnitStrides(plan, launch, fields);
    const auto stores = static_cast<int>(
        body.stores.empty() ? 1 : std::ranges::count(body.stores, body.stores[0].array, &Store::array));
    const bool isStrided = nest.counters() != launch.nest.counters();
    if (nest.loops.size() == axes)
      members = std::min(members.value_or(stores), isStrided ? stores : 1);
    step.nests.push_back(
        {nest.loops, onlyWhere(both(conditionsOf(launch, counter, true), cells), nest.body, step.totals)});
  }
  step.members = members.value_or(1);
  if (step.nests.empty())
    throw Obstacle{"no nest in it writes an array"};
  step.conditions.push_back(splitFlatIndices(step.nests, loop));
  const auto strides = stridesOfSweeps(step.nests, loop);
  for (Nest &nest : step.nests)
    if (const Expr array = loop && nest.loops.empty() ? nest.body.stores[0].array : Expr(); strides.contains(array))
      if (const auto path = alongItsPath(plan, nest, strides.at(array), counter))
        nest = {path->nest.loops, onlyWhere(path->mask, path->nest.body, step.totals)};
  return step;
}

} // namespace systole
