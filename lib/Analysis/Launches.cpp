#include "systole/Analysis/Launches.h"

#include "Stencil/Axes.h"
#include "Stencil/Sweeps.h"
#include "systole/IR/Build.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// A triangle, say, is run as the box around it. Without serial loops the box is sheared to fit.
void squareUp(Model &model, Launch &launch, const std::vector<NestLoop> &outer) {
  Nest &nest = launch.nest;
  const bool shears = std::ranges::none_of(nest.loops, &NestLoop::serial);
  const std::vector<Expr> hostCounters = Nest{outer, {}}.counters();
  for (size_t i = 0; i < nest.loops.size(); ++i) {
    const Expr counter = nest.loops[i].counter;
    if (nest.loops[i].serial || (!nest.varies(counter[0]) && !nest.varies(counter[1])))
      continue;
    const Expr origin = shears ? counter[0] : index(0);
    const isl::id name(model.ctx(), "s0");
    const Value place = model.valueOf(toIndex(counter) - origin);
    const Truth domain = model.domainOf({counter});
    const isl::set places =
        domain.it.intersect(domain.facts)
            .intersect(place.facts)
            .intersect(model.parameter(name).eq_set(place.it))
            .unbind_params(isl::multi_id(isl::space::unit(model.ctx()).add_unnamed_tuple(1), isl::id_list(name)));
    const auto box =
        model.boxAround(model.eliminate(places, [&](Expr c) { return std::ranges::count(hostCounters, c) > 0; }));
    if (!box)
      throw Refusal{nest.loops[i].site, "the bounds of this loop are not linear in the counters around it",
                    "loop over the whole range, and skip cells with continue"};
    const Expr thread =
        fresh(Op::Counter, Type::I64, counter->name + "_index",
              {box->ranges[0].first, select(box->when, box->ranges[0].last + index(1), box->ranges[0].first)});
    const Expr position = origin + thread;
    Rewriter replace = substituter({{counter, named(convert(counter.type(), position), counter->name)}});
    nest.loops[i].counter = thread;
    nest.rewrite(std::ref(replace));
    launch.inBounds = both(launch.inBounds, both(lessEqual(counter[0], position), less(position, counter[1])));
  }
}

void hoistSharedConditions(Launch &launch) {
  Substitution known;
  for (const Expr condition : conjunctsOf(launch.nest.body.stores[0].guard))
    if (!launch.nest.varies(condition) && std::ranges::all_of(launch.nest.body.stores, [&](const Store &store) {
          return std::ranges::count(conjunctsOf(store.guard), condition) > 0;
        })) {
      launch.when = both(launch.when, condition);
      known[condition] = boolean(true);
    }
  Rewriter assume([&](Expr e) { return known.contains(e) ? boolean(true) : e; },
                  [](Expr e) {
                    return e.is(Op::Counter) || e.type() == Type::Pointer || (isHostScalar(e) && e.type() != Type::Bool)
                               ? e
                               : Expr();
                  });
  if (!known.empty())
    rewriteAll(launch.nest.body, std::ref(assume));
}

/// A survey runs the loads without the stores, so it cannot follow what a thread's own stores decide.
void requireInspectable(const Nest &nest) {
  std::vector<Expr> places;
  for (const Expr read : collect(expressionsOf(nest.body), Op::Load))
    places.insert(places.end(), {read[1], read[2]});
  for (const Expr read : collect(places, Op::Load))
    for (const Store &store : nest.body.stores)
      if (store.array == read[0])
        throw Refusal{read->site,
                      fmt::format("which elements are read depends on '{}', which the same loop changes as it goes",
                                  read[0]->name),
                      "read the elements into variables before the test that chooses between them",
                      {{store.site, "it is written here"}}};
}

} // namespace

Launch launchOf(Nest nest) {
  Launch launch = {std::move(nest), boolean(true), boolean(true)};
  hoistSharedConditions(launch);
  return launch;
}

void prepareLaunch(Model &model, Launch &launch, const std::vector<NestLoop> &outer, const Knowledges &knowledge) {
  for (const auto &[array, known] : knowledge)
    if (known != Knowledge::Exact)
      launch.inspected.push_back(array);
  if (!launch.reduction && launch.is<Parallel>() && foldSerialLoops(launch.nest))
    launch.testsTaps = !collect(launch.nest.body.stores[0].guard, Op::Fold).empty();
  if (!launch.inspected.empty() && std::ranges::any_of(launch.nest.loops, &NestLoop::serial))
    requireInspectable(launch.nest);
  squareUp(model, launch, outer);
  for (const NestLoop &loop : launch.nest.loops)
    if (!loop.serial)
      launch.threadAxes.push_back(loop.counter);
  launch.threadAxes = byStride(launch.threadAxes, leadingAddressOf(launch.nest.body));
}

void addStageGraph(Model &model, Launch &launch, const Plan &plan, Knowledges knowledge) {
  auto *parallel = launch.as<Parallel>();
  if (!parallel)
    return;
  const Nest &nest = launch.nest;
  if (const auto serial = std::ranges::find_if(nest.loops, &NestLoop::serial); serial != nest.loops.end())
    parallel->why = fmt::format("each iteration over {} needs the ones before", serial->counter->name);
  else if (nest.loops.empty())
    parallel->why = "this statement is not in a loop over cells";
  else if (!isTrue(launch.inBounds))
    parallel->why = "the bounds of one loop depend on the counter of another";
  if (!parallel->why.empty())
    return;

  // A stream tests none of its loads, and only an input can be padded.
  for (auto &[pointer, known] : knowledge)
    if (const ArrayPlan &array = plan.arrays.at(pointer); launch.reduction && array.checksLoads && array.written)
      known = Knowledge::Loose;
  auto built = graphOfSweep(model, nest, plan, knowledge);
  if (auto *graph = std::get_if<StageGraph>(&built))
    parallel->graph = std::move(*graph);
  else
    parallel->why = std::get<std::string>(built);
}

} // namespace systole
