#include "Taps.h"

#include "Words.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

void addReads(KernelFacts &kernel, const std::string &array, Reads::Supply supply, Source source, double count) {
  if (count == 0)
    return;
  const auto known = std::ranges::find_if(
      kernel.reads, [&](const Reads &reads) { return reads.array == array && reads.supply == supply; });
  (known != kernel.reads.end() ? *known : kernel.reads.emplace_back(array, supply)).counts[source] += count;
}

void addLoads(KernelFacts &kernel, const std::vector<Expr> &roots, const Plan &plan) {
  for (const auto &[read, times] : countReads(roots))
    if (read.is(Op::Load))
      addReads(kernel, read[0]->name, Reads::Direct,
               read[0].is(Op::Table)           ? Source::Constant
               : plan.arrays.at(read[0]).table ? Source::Argument
                                               : Source::Global,
               times);
}

using TapOffsets = std::array<int, 3>; // by Axis

/// The places of a tap as the folds around it run.
std::vector<TapOffsets> offsetsOf(Expr tap) {
  const std::array<Polynomial, 3> sums = {toPolynomial(tap[kLane], 32), toPolynomial(tap[kMarch], 32),
                                          toPolynomial(tap[kMiddle], 32)};
  std::vector<TapOffsets> places(1);
  for (const Axis axis : {kLane, kMarch, kMiddle})
    places[0].at(axis) = static_cast<int>(sums.at(axis).constantTerm());
  for (const Expr counter : tap->variables) {
    std::vector<TapOffsets> more;
    for (const TapOffsets &place : places)
      for (std::int64_t value = counter[0]->value; value < counter[1]->value; ++value) {
        TapOffsets &moved = more.emplace_back(place);
        for (const Axis axis : {kLane, kMarch, kMiddle})
          moved.at(axis) += static_cast<int>(value * sums.at(axis).coefficient({counter}));
      }
    places = std::move(more);
  }
  return places;
}

/// The share of `count` places, `pitch` apart, from which an offset leads to another of them.
double shareWithin(int offset, int count, int pitch = 1) {
  const auto hops = static_cast<int>(std::abs(floorDivide(offset, pitch)));
  return 1.0 * std::max(count - hops, 0) / count;
}

/// A fusion may store an output by a tap of its last stage, which is no read of the source's.
std::vector<Expr> readingExpressionsOf(StageGraph graph) {
  for (Output &output : graph.outputs)
    std::erase_if(output.values, [&](Expr value) {
      return value.is(Op::Tap) && graph.stages[static_cast<size_t>(value->value)].value;
    });
  return expressionsOf(graph);
}

/// Streams that would look the same are drawn once.
void addStream(MarchShape &shape, MarchShape::Stream stream) {
  const std::string name = stream.array;
  for (MarchShape::Stream &other : shape.streams)
    if (stream.array = other.array; stream == other) {
      other.array += other.array == name ? "" : ", " + name;
      return;
    }
  stream.array = name;
  shape.streams.push_back(std::move(stream));
}

MarchShape followMarch(KernelFacts &kernel, const StageGraph &graph, const Schedule &schedule, const Plan &plan) {
  MarchShape shape = {graph.axes[kLane]->name, graph.axes.size() > kMarch ? graph.axes[kMarch]->name : "",
                      schedule.direction, schedule.cells, schedule.steps};
  const std::vector<Expr> roots = readingExpressionsOf(graph), taps = collect(roots, Op::Tap);
  for (size_t i = 0; i < graph.stages.size(); ++i) {
    const Stage &stage = graph.stages[i];
    const Intake &intake = schedule.stages[i];
    MarchShape::Stream stream = {stage.array->name,
                                 static_cast<bool>(stage.value),
                                 schedule.cells * stage.rate,
                                 stage.left(),
                                 stage.right(),
                                 intake.lead,
                                 intake.held,
                                 intake.shuffled.value_or(Reach{}).min};
    const Reads::Supply supply = stage.value                                ? Reads::Computed
                                 : queueBytesOf(graph, stage, schedule) > 0 ? Reads::Queued
                                                                            : Reads::Loaded;
    for (const Expr tap : taps)
      for (const auto &[lane, march, middle] :
           std::cmp_equal(tap->value, i) ? offsetsOf(tap) : std::vector<TapOffsets>{}) {
        stream.taps.insert({lane, march * schedule.direction});
        // A single sweep loads the rows that lie beyond a warp's own, where a fused kernel gets them from other warps.
        const double inLane = shareWithin(lane, schedule.cells, stage.rate),
                     inWarp = graph.halo == Halo::Recomputed ? shareWithin(middle, schedule.middleRows) : 1;
        addReads(kernel, stream.array, supply, Source::Register, inLane * inWarp);
        addReads(kernel, stream.array, supply, Source::Shared, inLane * (1 - inWarp));
        addReads(kernel, stream.array, supply, Source::Shuffle, 1 - inLane);
      }
    stream.array += stage.element ? " with its border" : "";
    if (!stream.taps.empty())
      addStream(shape, std::move(stream));
  }
  if (graph.axes.size() > kMiddle)
    shape.middleAxis = graph.axes[kMiddle]->name;
  if (graph.halo == Halo::Packed)
    shape.haloLanesAfter = static_cast<int>(ceilDivide(graph.cone()[kLane].max, schedule.cells));
  addLoads(kernel, roots, plan);
  for (const Invariant &invariant : graph.invariants)
    addReads(kernel, invariant.self->name, Reads::Loaded, Source::Register, static_cast<double>(invariant.count()));

  std::vector<Expr> stored;
  for (const Output &output : graph.outputs)
    if (output.isStored)
      stored.push_back(output.array);
  std::ranges::transform(graph.stores, std::back_inserter(stored), &Store::array);
  shape.stored = listOf(distinctNamesOf(stored));
  return shape;
}

std::vector<Expr> holdersOf(const std::vector<Carry> &carries) {
  std::vector<Expr> holders;
  std::ranges::transform(carries, std::back_inserter(holders),
                         [](const Carry &carry) { return carry.home ? carry.home->array : carry.self; });
  return holders;
}

ScanShape followScan(KernelFacts &kernel, const Launch &launch, const Scan &scan, const Plan &plan) {
  addLoads(kernel, cellExpressionsOf(launch), plan);
  const std::vector<Expr> carried = holdersOf(scan.accumulation.carries);
  for (const Expr holder : carried)
    addReads(kernel, holder->name, Reads::Computed, Source::Shared, 1);
  return {listOf(distinctNamesOf(carried)), scan.along.back().counter->name, scan.cells};
}

WavefrontShape followWavefront(KernelFacts &kernel, const Launch &launch, const Wavefront &front, const Plan &plan) {
  WavefrontShape shape = {front.lines.counter->name, front.cells.counter->name, front.skew, {}};
  const std::vector<Expr> roots = cellExpressionsOf(launch);
  for (const Expr tap : collect(roots, Op::Tap)) {
    const Neighbour place = {static_cast<int>(tap[0]->value), static_cast<int>(tap[1]->value)};
    if (tap->value < 0) {
      shape.uses.insert(place);
      addReads(kernel, front.outputs[static_cast<size_t>(-1 - tap->value)].array->name, Reads::Computed,
               place.lane == 0 ? Source::Register : Source::Shuffle, 1);
    } else if (const Wavefront::Input &input = front.inputs[static_cast<size_t>(tap->value)]; !input.isOnlyBorder) {
      addReads(kernel, input.array->name, Reads::Loaded,
               place.march == input.steps.max ? Source::Shared : Source::Register, 1);
    }
  }
  for (const Expr holder : holdersOf(front.carries)) {
    shape.uses.insert({0, -1});
    addReads(kernel, holder->name, Reads::Computed, Source::Register, 1);
  }
  addLoads(kernel, roots, plan);
  return shape;
}

void followContraction(KernelFacts &kernel, const Contraction &product) {
  double uses = 1;
  for (const Slide &slide : product.window)
    uses *= static_cast<double>(tripsOf(slide.tap).value_or(1));
  for (const Operand &operand : product.operands)
    addReads(kernel, operand.self->name, Reads::Loaded, Source::Shared, uses);
}

} // namespace

std::vector<std::string> distinctNamesOf(const std::vector<Expr> &things) {
  std::vector<std::string> names;
  for (const Expr thing : things)
    if (std::ranges::count(names, thing->name) == 0)
      names.push_back(thing->name);
  return names;
}

void followReads(KernelFacts &kernel, const Launch &launch, const Plan &plan) {
  if (const auto *contraction = launch.as<Contraction>())
    followContraction(kernel, *contraction);
  else if (const auto *scan = launch.as<Scan>())
    kernel.shape = followScan(kernel, launch, *scan, plan);
  else if (const auto *front = launch.as<Wavefront>())
    kernel.shape = followWavefront(kernel, launch, *front, plan);
  else if (const auto *systolic = launch.as<Systolic>())
    kernel.shape = followMarch(kernel, systolic->graph, systolic->schedule, plan);
  else
    addLoads(kernel, cellExpressionsOf(launch), plan);
}

void followReads(KernelFacts &kernel, const Fusion &fusion, const Plan &plan) {
  const Schedule &schedule = fusion.schedule;
  MarchShape shape = followMarch(kernel, fusion.graph, schedule, plan);
  const Reach cone = fusion.graph.cone()[kLane];
  shape.haloLanesBefore = static_cast<int>(ceilDivide(-cone.min * schedule.steps, schedule.cells));
  shape.haloLanesAfter = static_cast<int>(ceilDivide(cone.max * schedule.steps, schedule.cells));
  kernel.shape = std::move(shape);
}

} // namespace systole
