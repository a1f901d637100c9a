// Memory moves in sectors of 32 bytes. Lanes whose elements lie apart each take a sector of their own, which no choice
// of schedule changes much: only another layout does.
#include "systole/Schedule/Coalescing.h"

#include "Cost.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kSectorBytes = 32, kLineBytes = 128, kVectorBytes = 16;
constexpr double kPerCachedByte = kPerByte / 2; // The L2 cache is about twice as fast as memory.
constexpr double kUnalignedRows = 1.05;         // As measured for a 7 x 7 filter.

/// How far apart the elements of neighbouring lanes are; nothing if each is in a cache line of its own.
std::optional<std::int64_t> laneStrideOf(Expr bytes, Expr lane) {
  std::optional<std::int64_t> stride = 0;
  const Polynomial address = withoutWrapping(bytes);
  for (const auto &[monomial, coefficient] : address.terms())
    if (std::ranges::any_of(monomial, [&](Expr atom) { return dependsOn(atom, lane); }))
      stride = stride && monomial.size() == 1 ? std::optional(std::max(*stride, std::abs(coefficient))) : std::nullopt;
  return stride <= kLineBytes ? stride : std::nullopt;
}

/// The bytes for each cell that leave memory, and that pass between the L2 cache and the multiprocessors.
struct Traffic {
  double memory = 0, cache = 0;
};

Traffic trafficOf(const Launch &launch, const Plan &plan) {
  struct Use {
    std::int64_t stride = 0, bytes = 0;
  };
  std::map<std::pair<Expr, bool>, Use> uses;
  Traffic traffic;
  const auto add = [&](Expr array, Expr bytes, Type type, bool writes) {
    if (array.is(Op::Table) || plan.arrays.at(array).table)
      return;
    const std::optional<std::int64_t> stride = laneStrideOf(bytes, launch.threadAxes[0]);
    Use &use = uses[{array, writes}];
    use.stride = std::max(use.stride, stride.value_or(bytesOf(type))), use.bytes += bytesOf(type);
    // The L1 cache keeps what neighbouring loads share, but each store goes through.
    if (writes || !stride)
      traffic.cache += static_cast<double>(std::min(stride.value_or(kSectorBytes), kSectorBytes));
  };
  for (const Expr read : collect(expressionsOf(launch.nest.body), Op::Load))
    add(read[0], read[1], read.type(), false);
  for (const Store &store : launch.nest.body.stores)
    add(store.array, store.bytes, store.value.type(), true);
  for (const auto &[array, use] : uses)
    traffic.memory += static_cast<double>(std::min(use.stride, use.bytes + kSectorBytes));
  return traffic;
}

double penaltyOf(const Dataflow &dataflow) {
  const auto isUnaligned = [](const Stream &stream) {
    return std::ranges::any_of(std::array{kMarch, kMiddle}, [&](Axis axis) {
      return asInteger(stream.strides.at(axis)).value_or(0) * bytesOf(stream.type) % kVectorBytes != 0;
    });
  };
  return std::ranges::any_of(dataflow.inputs, isUnaligned) ? kUnalignedRows : 1;
}

void price(Launch &launch, const Plan &plan) {
  if (launch.threadAxes.empty() || launch.scan || launch.wavefront || launch.contraction)
    return;
  const Traffic traffic = trafficOf(launch, plan);
  if (launch.cost == 0) {
    const Work work = workOf(expressionsOf(launch.nest.body), plan);
    const auto operations = static_cast<double>(work.fmas + work.otherOperations);
    launch.cost = overlapped(kPerByte * traffic.memory,
                             kPerThread + std::max(operations, kPerTap * static_cast<double>(work.directLoads)));
  }
  // A lane of a systolic kernel stores the members of its cells together, as far as their alignment lets it.
  double cache = traffic.cache;
  if (launch.dataflow && launch.schedule) {
    launch.cost *= penaltyOf(*launch.dataflow);
    for (const Output &output : launch.dataflow->outputs)
      if (const std::int64_t bytes = output.rate * bytesOf(output.type); output.rate > 1)
        cache += static_cast<double>(accessesOf(output, launch.schedule->cells) *
                                     std::min(bytes * launch.schedule->cells, kSectorBytes)) /
                     launch.schedule->cells -
                 static_cast<double>(output.rate * std::min(bytes, kSectorBytes));
  }
  launch.cost = std::max({launch.cost, kPerByte * traffic.memory, kPerCachedByte * cache});
}

void price(Fusion &fusion) {
  const Dataflow &dataflow = fusion.chain.dataflow;
  double scattered = 0;
  for (const Expr read : collect(expressionsOf(dataflow), Op::Load))
    scattered += laneStrideOf(read[1], dataflow.axes[kLane]) ? 0 : kSectorBytes;
  fusion.cost = std::max(fusion.cost * penaltyOf(dataflow), kPerCachedByte * scattered);
}

void priceFusions(std::vector<Command> &commands) {
  for (Command &command : commands)
    if (auto *pipeline = std::get_if<Pipeline>(&command))
      price(pipeline->fusion);
    else if (auto *repeat = std::get_if<Repeat>(&command))
      repeat->fusion ? price(*repeat->fusion) : priceFusions(repeat->commands);
}

} // namespace

void priceAccesses(Plan &plan) {
  forEachLaunch(plan.commands, [&](Launch &launch) { price(launch, plan); });
  priceFusions(plan.commands);
}

} // namespace systole
