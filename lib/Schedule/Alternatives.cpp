// A schedule is chosen for a large grid, by a model that may be wrong. The launcher knows the sizes and can measure, so
// it also gets the kernels that win elsewhere. Most are there already, for the remainder of a time loop.
#include "systole/Schedule/Alternatives.h"

#include "Cost.h"
#include "Fuse.h"
#include "StationaryTiles.h"
#include "systole/Schedule/Prediction.h"

#include <algorithm>

namespace systole {
namespace {

bool regroups(const Launch &launch) { return launch.reduction && launch.reduction->rounds(); }

double costOf(const Launch &launch, const Plan &plan) {
  const std::optional<Prediction> prediction = predict(launch, plan);
  return prediction ? plan.target->instructionsPerSecond / prediction->speed : 0;
}

Alternative asScheduled(const Launch &launch, const Plan &plan) {
  const Target::Latencies &latencies = plan.target->latencies;
  const auto *systolic = launch.as<Systolic>();
  const int launches = launch.part && !launch.part->isFirst ? 0 : launch.reduction ? 2 : 1;
  return {Alternative::Sweeps, costOf(launch, plan),
          launches * latencies.launch + (systolic ? (systolic->schedule.warmUp + 1) * latencies.row : 0)};
}

/// A scan gives each line a block, and a wavefront a chunk of steps, however short it is. One thread for each line
/// takes its cells one after another, and the lanes of a warp then lie apart in memory.
void priceLines(const Launch &launch, const Plan &plan, Alternative &own, Alternative &plain) {
  const Target &target = *plan.target;
  const auto *front = launch.as<Wavefront>();
  own.costPerLine = front ? front->chunk * own.cost : target.recurrences.perScannedLine;
  const auto accesses = workOf(expressionsOf(launch.nest.body), plan).directLoads + std::ssize(launch.nest.body.stores);
  plain.cost += target.lanes * target.costs.perCachedLoad * static_cast<double>(accesses);
  plain.latencyPerCell = target.latencies.row;
}

void offer(Launch &launch, const Plan &plan) {
  const auto *scan = launch.as<Scan>();
  const auto *front = launch.as<Wavefront>();
  const bool hasLines = (scan || (front && front->sweeps == 1)) && !launch.threadAxes.empty();
  if ((!launch.is<Systolic>() && !hasLines) || launch.converts || launch.part || regroups(launch))
    return;
  Alternative own = asScheduled(launch, plan), plain = asScheduled(withThreadForEachCell(launch), plan);
  plain.kind = Alternative::Parallel;
  if (hasLines)
    priceLines(launch, plan, own, plain);
  launch.alternatives.assign({own, plain});
  launch.alternatives.areTimed = !scan || !scan->accumulation.rounds();
}

/// Nest by nest, and then with one thread for each cell, if that is another way.
void offerNests(Fusion &fusion, const std::vector<Command> &commands, const Plan &plan) {
  Alternative sweeps = {Alternative::Sweeps, 0}, parallel = {Alternative::Parallel, 0};
  bool differs = false;
  forEachLaunch(commands, [&](const Launch &launch) {
    const Alternative own = asScheduled(launch, plan);
    const Alternative plain = launch.alternatives.empty() ? own : launch.alternatives.back();
    const double share = launch.part || dimensionsOf(launch.nest) < fusion.graph.axes.size() ? 0 : 1;
    sweeps.cost += share * own.cost, sweeps.latency += own.latency;
    parallel.cost += share * plain.cost, parallel.latency += plain.latency;
    differs |= !launch.alternatives.empty();
  });
  // The launcher counts the graph's cells, of which each struct has several.
  sweeps.cost /= fusion.members, parallel.cost /= fusion.members;
  fusion.alternatives.push_back(sweeps);
  if (differs)
    fusion.alternatives.push_back(parallel);
}

Alternative marchOf(const Fusion &fusion, int depth, const Plan &plan) {
  const Target::Latencies &latencies = plan.target->latencies;
  const CostModel model(fusion.graph, plan);
  Schedule schedule = fusion.schedule;
  schedule.steps = depth;
  schedule.registers = model.registers(schedule);
  const double cost = fusion.cost / fusion.members * model.systolic(schedule) / model.systolic(fusion.schedule);
  const int launches = 1 + fusion.graph.hasRim + fusion.graph.hasFringes() + !fusion.scalars.empty();
  return {Alternative::Fused, cost, launches * latencies.launch / depth + latencies.pass * depth * cost, depth};
}

void offer(Repeat &repeat, Fusion &fusion, const Plan &plan) {
  Alternatives &all = fusion.alternatives;
  all.push_back(marchOf(fusion, fusion.depths[0], plan));
  if (const auto half = std::ranges::find_if(fusion.depths, [&](int depth) { return 3 * depth <= 2 * all[0].depth; });
      half != fusion.depths.end())
    all.push_back(marchOf(fusion, *half, plan));
  offerStationaryTiles(fusion, repeat, plan);
  // The host waits for each pass that runs ahead, which no event on the GPU sees.
  const bool looksAhead = plan.hostLoop && plan.hostLoop->looksAhead;
  all.areTimed = !looksAhead && !fusion.totals.rounds();
  if (!looksAhead)
    offerNests(fusion, repeat.commands, plan);
  if (all.size() == 1)
    all.clear();
}

void offer(Pipeline &pipeline, const Plan &plan) {
  Fusion &fusion = pipeline.fusion;
  if (std::ranges::any_of(fusion.unstored,
                          [&](Expr array) { return static_cast<bool>(plan.arrays.at(array).isUnstored); }))
    return; // The nests would need memory that is never allocated.
  fusion.alternatives.push_back(marchOf(fusion, 1, plan));
  offerNests(fusion, pipeline.commands, plan);
}

void offer(std::vector<Command> &commands, const Plan &plan) {
  for (Command &command : commands)
    if (auto *launch = std::get_if<Launch>(&command)) {
      offer(*launch, plan);
    } else if (auto *pipeline = std::get_if<Pipeline>(&command)) {
      offer(pipeline->commands, plan);
      offer(*pipeline, plan);
    } else {
      auto &repeat = std::get<Repeat>(command);
      offer(repeat.commands, plan);
      if (repeat.fusion)
        offer(repeat, *repeat.fusion, plan);
    }
}

} // namespace

void offerAlternatives(Plan &plan, const Requests &requests, const Tuning &tuning) {
  if (!requests.mapping && !requests.cells && !requests.steps && tuning.empty() && !tuning.fused && tuning.cuts == 0)
    offer(plan.commands, plan);
}

} // namespace systole
