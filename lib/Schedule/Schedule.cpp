#include "systole/Schedule/Schedule.h"

#include "Cheapening.h"
#include "Cost.h"
#include "Forms.h"
#include "Fuse.h"
#include "Graph.h"
#include "Invariants.h"
#include "Recurrences.h"
#include "Reload.h"
#include "Retiming.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// A packed lane loads its cells one by one, so with more each load spans more lines. With 8, a 3 x 3 layer on images
/// of 14 x 14 runs at half the speed.
constexpr int kMaxPackedCells = 4;

/// A kernel that is bound by memory wants short tiles, which keep the GPU on few pages at a time. One that is bound
/// by arithmetic wants tall ones, which spend less on warming up.
void chooseTile(Schedule &schedule, const StageGraph &graph, const CostModel &model) {
  constexpr int kLongestSkipped = 14; // Past this, the tests cost more than the warm-up that they save.
  constexpr int kLongWarmUp = 12;
  constexpr int kWarpsOfTallTiles = 8; // At 17 x 17, 3% faster than 4.
  const double intensity = model.instructions(schedule) / model.traffic();
  const int warmUp = schedule.warmUp;
  if (graph.halo == Halo::Packed) { // The launcher cuts images as the GPU needs.
    schedule.tileRows = 1024;
    schedule.loadsEarly = schedule.skipsIdle = 1;
  } else if (graph.axes.size() > kMiddle) {
    schedule.tileRows = intensity < 0.5 && warmUp < 4 ? 8 : 32;
    schedule.skipsIdle = intensity > 0.9;
    schedule.lookAhead = schedule.skipsIdle ? 2 : 0;
    schedule.loadsEarly = (schedule.skipsIdle || warmUp < 4) && registersOf(graph.stages[0].type) == 1;
  } else if (intensity < 0.5 && warmUp <= 6) {
    schedule.tileRows = warmUp < 4 ? 4 : warmUp + 2;
    schedule.loadsEarly = warmUp <= 2;
    schedule.lookAhead = warmUp <= 2 ? 0 : 4;
  } else if (intensity < 1.5 && warmUp == 0) {
    schedule.tileRows = 8, schedule.loadsEarly = 1;
  } else if (intensity < 0.6 && warmUp > 6) { // Many rows held for little arithmetic, as in a wide star.
    schedule.tileRows = 64, schedule.loadsEarly = 1, schedule.lookAhead = 2, schedule.unroll = 2;
  } else {
    // Only a moving sum can skip the rows that warm a tile up.
    schedule.skipsIdle =
        warmUp <= kLongestSkipped && (intensity < 2 || std::ranges::any_of(schedule.partials, &Partial::isMoving));
    schedule.tileRows = warmUp > kLongestSkipped ? 256 : !schedule.skipsIdle ? 128 : warmUp < kLongWarmUp ? 32 : 64;
    schedule.loadsEarly = 1, schedule.lookAhead = 2;
    if (warmUp > kLongestSkipped)
      schedule.warps = kWarpsOfTallTiles;
  }
}

Schedule cheapest(const StageGraph &graph, const Plan &plan, const Requests &requests, const Tuning &tuning) {
  const CostModel model(graph, plan);
  const Schedule retimed = retime(graph);
  std::vector<Schedule> candidates;
  for (const int cells : {1, 2, 4, 8, 16})
    for (const int middleRows : {1, 2, 4}) {
      if (graph.halo == Halo::Packed && cells > kMaxPackedCells)
        continue;
      Schedule &candidate = candidates.emplace_back(retimed);
      const auto tune = [&] {
        for (const auto &[field, value] : tuning)
          candidate.*field = value;
        if (graph.axes.size() <= kMiddle)
          candidate.middleRows = 1;
      };
      candidate.cells = requests.cells ? requests.cells->value : cells;
      candidate.middleRows = middleRows;
      tune();
      chooseTile(candidate, graph, model);
      tune();
      candidate.registers = model.registers(candidate);
      if (tileSizeOf(graph, candidate).columns <= 0)
        candidates.pop_back();
    }
  return std::ranges::min(candidates, {}, [&](const Schedule &candidate) { return model.systolic(candidate); });
}

void scheduleLaunch(Launch &launch, const Plan &plan, const Requests &requests, const Tuning &tuning) {
  if (launch.is<Scan, Wavefront>())
    scheduleRecurrence(launch, plan, requests, tuning);
  auto *parallel = launch.as<Parallel>();
  if (!parallel)
    return;
  std::optional<StageGraph> &graph = parallel->graph;
  if (requests.mapping && requests.mapping->value == Mapping::Parallel) {
    parallel->why = requests.mapping->clause ? "mapping(parallel) asks for it"
                    : tuning.setsMapping     ? "the tuning file asks for it"
                                             : "--mapping=parallel asks for it";
    launch.cost = graph ? CostModel(*graph, plan).parallel() : 0;
    return;
  }
  if (!graph)
    return;
  const double alone = CostModel(*graph, plan).parallel();
  cheapenOperations(*graph);
  Schedule best = cheapest(*graph, plan, requests, tuning);
  const auto consider = [&](const std::optional<StageGraph> &other) {
    const Schedule schedule = other ? cheapest(*other, plan, requests, tuning) : best;
    if (other && CostModel(*other, plan).systolic(schedule) < CostModel(*graph, plan).systolic(best)) {
      graph = other;
      best = schedule;
    }
  };
  consider(holdInvariants(*graph, plan));
  for (const StageGraph &form : otherFormsOf(*graph, plan))
    consider(form);
  consider(reloadPlanes(*graph, best));
  const CostModel model(*graph, plan);
  const bool isAskedFor = requests.mapping || requests.cells;
  launch.cost = isAskedFor ? model.systolic(best) : std::min(model.systolic(best), alone);
  // In a batch of images, a parallel thread divides to find each of its cells.
  const bool suitsTiles = graph->halo == Halo::Packed && best.registers <= plan.target->registersPerThread;
  if (isAskedFor || suitsTiles || model.systolic(best) < alone)
    launch.algorithm = Systolic{std::move(*graph), best};
  else if (best.registers > plan.target->registersPerThread)
    parallel->why = fmt::format("a systolic kernel would need about {} registers, and spill", best.registers);
  else
    parallel->why = "it is as fast: there is little to reuse, and memory is the limit either way";
}

std::string whyNotSystolic(const Launch &launch) {
  if (const auto *parallel = launch.as<Parallel>())
    return parallel->why;
  if (const auto serial = std::ranges::find_if(launch.nest.loops, &NestLoop::serial); serial != launch.nest.loops.end())
    return fmt::format("each iteration over {} needs the ones before", serial->counter->name);
  return launch.is<Scatter>() ? "the nest scatters" : "the nest runs as a product";
}

} // namespace

void schedule(Plan &plan, const Target &target, const Requests &requests, const Tuning &tuning, bool mayDecline) {
  plan.target = &target;
  Requests followed = requests;
  const bool cellsByClause = requests.cells && requests.cells->clause;
  const bool stepsByClause = requests.steps && requests.steps->clause && requests.steps->value > 1;
  if (requests.mapping && !requests.mapping->clause &&
      (cellsByClause || (stepsByClause && requests.mapping->value == Mapping::Parallel)))
    followed.mapping.reset();
  const Launch *declined = nullptr;
  bool anySystolic = false;
  forEachLaunch(plan.commands, [&](Launch &launch) {
    scheduleLaunch(launch, plan, followed, tuning);
    anySystolic |= launch.mapping() == Mapping::Systolic || (launch.is<Scan>() && !followed.mapping);
    if (!launch.is<Systolic>() && (!declined || declined->nest.loops.size() < launch.nest.loops.size()))
      declined = &launch;
  });

  const std::string whyNotMerged = fuse(plan, followed, tuning);
  if (!whyNotMerged.empty() && stepsByClause && !mayDecline)
    throw Refusal{requests.steps->clause, "steps() cannot be honoured: " + whyNotMerged,
                  "remove the clause, and each step is a launch of its own, with the arrays kept on the device"};

  const bool mappingByClause =
      followed.mapping && followed.mapping->clause && followed.mapping->value == Mapping::Systolic;
  if (anySystolic || mayDecline || !declined || (!mappingByClause && !cellsByClause))
    return;
  throw Refusal{mappingByClause ? followed.mapping->clause : requests.cells->clause,
                fmt::format("{} cannot be honoured: {}", mappingByClause ? "mapping(systolic)" : "cells()",
                            whyNotSystolic(*declined)),
                "remove the clause, and the nest runs with one thread for each cell",
                {{declined->nest.site(), "the nest is here"}}};
}

} // namespace systole
