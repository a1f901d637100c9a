// Memory moves in sectors. Lanes whose elements lie apart each take a sector of their own, which no choice
// of schedule changes much: only another layout does.
#include "systole/Schedule/Coalescing.h"

#include "Cost.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// How far apart the elements of neighbouring lanes are; nothing if each is in a cache line of its own.
std::optional<std::int64_t> laneStrideOf(Expr bytes, Expr lane, const Target &target) {
  std::optional<std::int64_t> stride = 0;
  const Polynomial address = withoutWrapping(bytes);
  for (const auto &[monomial, coefficient] : address.terms())
    if (std::ranges::any_of(monomial, [&](Expr atom) { return dependsOn(atom, lane); }))
      stride = stride && monomial.size() == 1 ? std::optional(std::max(*stride, std::abs(coefficient))) : std::nullopt;
  return stride <= target.lineBytes ? stride : std::nullopt;
}

/// The bytes for each cell that leave memory, and that pass between the L2 cache and the multiprocessors.
struct Traffic {
  double memory = 0, cache = 0;
};

Traffic trafficOf(const Launch &launch, const Plan &plan) {
  const Target &target = *plan.target;
  struct Use {
    std::int64_t stride = 0, bytes = 0;
  };
  std::map<std::pair<Expr, bool>, Use> uses;
  Traffic traffic;
  const auto add = [&](Expr array, Expr bytes, Type type, bool writes) {
    if (array.is(Op::Table) || plan.arrays.at(array).table)
      return;
    const std::optional<std::int64_t> stride = laneStrideOf(bytes, launch.threadAxes[0], target);
    Use &use = uses[{array, writes}];
    use.stride = std::max(use.stride, stride.value_or(bytesOf(type)));
    use.bytes += bytesOf(type);
    // The L1 cache keeps what neighbouring loads share, but each store goes through.
    if (writes || !stride)
      traffic.cache += static_cast<double>(std::min(stride.value_or(target.sectorBytes), target.sectorBytes));
  };
  for (const Expr read : collect(expressionsOf(launch.nest.body), Op::Load))
    add(read[0], read[1], read.type(), false);
  for (const Store &store : launch.nest.body.stores)
    add(store.array, store.bytes, store.value.type(), true);
  for (const auto &[array, use] : uses)
    traffic.memory += static_cast<double>(std::min(use.stride, use.bytes + target.sectorBytes));
  return traffic;
}

double penaltyOf(const StageGraph &graph, const Target &target) {
  const auto isUnaligned = [&](const Stream &stream) {
    return std::ranges::any_of(std::array{kMarch, kMiddle}, [&](Axis axis) {
      return asInteger(stream.strides.at(axis)).value_or(0) * bytesOf(stream.type) % target.vectorBytes != 0;
    });
  };
  return std::ranges::any_of(graph.stages, [&](const Stage &stage) { return !stage.value && isUnaligned(stage); })
             ? target.costs.unalignedRows
             : 1;
}

void price(Launch &launch, const Plan &plan) {
  if (launch.threadAxes.empty() || !launch.is<Parallel, Systolic>())
    return;
  const Target &target = *plan.target;
  const Traffic traffic = trafficOf(launch, plan);
  if (launch.cost == 0) {
    const Work work = workOf(expressionsOf(launch.nest.body), plan);
    const auto operations = static_cast<double>(work.fmas + work.otherOperations);
    launch.cost = target.threadCost(traffic.memory, operations, static_cast<double>(work.directLoads));
  }
  // A lane of a systolic kernel stores the members of its cells together, as far as their alignment lets it.
  double cache = traffic.cache;
  if (const auto *systolic = launch.as<Systolic>()) {
    const int cells = systolic->schedule.cells;
    launch.cost *= penaltyOf(systolic->graph, target);
    for (const Output &output : systolic->graph.outputs)
      if (const std::int64_t bytes = output.rate * bytesOf(output.type); output.rate > 1)
        cache += static_cast<double>(accessesOf(output, cells) * std::min(bytes * cells, target.sectorBytes)) / cells -
                 static_cast<double>(output.rate * std::min(bytes, target.sectorBytes));
  }
  launch.cost = std::max({launch.cost, target.costs.perByte * traffic.memory, target.costs.perCachedByte * cache});
}

void price(Fusion &fusion, const Target &target) {
  const StageGraph &graph = fusion.graph;
  double scattered = 0;
  for (const Expr read : collect(expressionsOf(graph), Op::Load))
    scattered += laneStrideOf(read[1], graph.axes[kLane], target) ? 0 : static_cast<double>(target.sectorBytes);
  fusion.cost = std::max(fusion.cost * penaltyOf(graph, target), target.costs.perCachedByte * scattered);
}

void priceFusions(std::vector<Command> &commands, const Target &target) {
  for (Command &command : commands)
    if (auto *pipeline = std::get_if<Pipeline>(&command))
      price(pipeline->fusion, target);
    else if (auto *repeat = std::get_if<Repeat>(&command))
      repeat->fusion ? price(*repeat->fusion, target) : priceFusions(repeat->commands, target);
}

} // namespace

void priceAccesses(Plan &plan) {
  forEachLaunch(plan.commands, [&](Launch &launch) { price(launch, plan); });
  priceFusions(plan.commands, *plan.target);
}

} // namespace systole
