// Where the scheduler has priced a kernel, that price is the prediction. Any other kernel gets a plain roofline.
#include "systole/Schedule/Prediction.h"

#include "Cost.h"
#include "Graph.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr double kWarpLanes = 32;

double tripsOr(Expr counter, std::int64_t assumed) { return static_cast<double>(tripsOf(counter).value_or(assumed)); }

/// The cache serves a read that stands still along some axis. Reads that differ only by a constant together move at
/// most one stride for each cell.
double loadedBytes(const std::vector<Expr> &roots, const std::vector<Expr> &counters, const Plan &plan) {
  std::map<std::pair<Expr, Polynomial>, double> runs;
  for (const auto &[read, times] : countReads(roots))
    if (read.is(Op::Load) && !read[0].is(Op::Table) && !plan.arrays.at(read[0]).table &&
        (read[1]->taps || std::ranges::all_of(counters, [&](Expr counter) { return dependsOn(read[1], counter); }))) {
      const Polynomial address = withoutWrapping(read[1]);
      runs[{read[0], address - address.constantTerm()}] += times * bytesOf(read.type());
    }
  double sum = 0;
  for (auto [run, bytes] : runs) {
    for (const Expr counter : counters)
      if (const std::int64_t stride = std::abs(run.second.coefficient({counter})); stride > 0)
        bytes = std::min(bytes, static_cast<double>(stride));
    sum += bytes;
  }
  return sum;
}

double storedBytes(const std::vector<Store> &stores) {
  double sum = 0;
  for (const Store &store : stores)
    sum += bytesOf(store.value.type());
  return sum;
}

double streamedBytes(const Dataflow &dataflow) {
  double sum = storedBytes(dataflow.stores);
  std::set<std::pair<Expr, Expr>> loaded;
  for (const Input &input : dataflow.inputs)
    if (!input.value && loaded.insert({input.array, input.origin}).second)
      sum += input.rate * bytesOf(input.type);
  for (const Output &output : dataflow.outputs)
    if (!dataflow.isChain || !output.domains.empty())
      sum += output.rate * bytesOf(output.type);
  return sum;
}

/// The arithmetic of these expressions, and the bytes of the loads that they make cell by cell.
Prediction countWork(const std::vector<Expr> &roots, const std::vector<Expr> &counters, const Plan &plan) {
  Prediction prediction;
  const Work work = workOf(roots, plan);
  prediction.operations = static_cast<double>(work.fmas + work.otherOperations);
  prediction.bytes = loadedBytes(roots, counters, plan);
  walk(roots, [&](Expr e) {
    prediction.assumesTrips |= e.is(Op::Fold) && !tripsOf(e[0]);
    if (e.type() == Type::F64 && e->op > Op::Convert && isData(e))
      prediction.peak = kInstructionsPerSecond / 2;
    return true;
  });
  return prediction;
}

Prediction atRoofline(Prediction prediction, Bound arithmetic = Bound::Instructions) {
  prediction.isRoofline = true;
  prediction.speed = std::min({prediction.memoryCeiling(), prediction.arithmeticCeiling(), prediction.peak});
  prediction.bound = prediction.speed < prediction.memoryCeiling() ? arithmetic : Bound::Memory;
  return prediction;
}

Bound boundAt(const Prediction &prediction, double cost) {
  constexpr double kShareOfEquals = 0.83; // of the model's time, for traffic that takes as long as the instructions
  return kInstructionsPerSecond / cost >= kShareOfEquals * prediction.memoryCeiling() ? Bound::Memory
                                                                                      : Bound::Instructions;
}

Prediction atCost(Prediction prediction, double cost) {
  prediction.speed = std::min(kInstructionsPerSecond / cost, prediction.memoryCeiling());
  prediction.bound = boundAt(prediction, cost);
  return prediction;
}

/// `priced` also counts the sectors that are wasted where the elements of neighbouring lanes lie apart.
Prediction withLayout(Prediction prediction, double priced) {
  constexpr double kClearlySlower = 0.9;
  const double speed = kInstructionsPerSecond / priced;
  if (speed < kClearlySlower * prediction.speed)
    prediction.bound = Bound::ScatteredAccesses;
  prediction.speed = std::min(prediction.speed, speed);
  return prediction;
}

double shufflesPerCell(const Dataflow &dataflow, const Schedule &schedule, const Plan &plan) {
  return static_cast<double>(workPerStep(dataflow, schedule, plan).shuffles) / (schedule.cells * schedule.middleRows);
}

/// A single sweep computes nothing twice, but it loads the halo of each tile.
double haloWasteOf(const Dataflow &dataflow, const Schedule &schedule) {
  double own = 0, loaded = 0;
  for (const Input &input : dataflow.inputs) {
    const double columns = kWarpLanes * schedule.cells * input.rate, rows = schedule.tileRows;
    own += columns * rows * schedule.middleRows;
    loaded += (columns + input.left() + input.right()) * (rows + input.reach[kMarch].width() - 1) *
              (schedule.middleRows + input.reach[kMiddle].width() - 1);
  }
  return loaded > 0 ? 1 - own / loaded : 0;
}

double operationsOf(const std::optional<Accumulation> &accumulation, const Plan &plan) {
  std::vector<Expr> combined;
  if (accumulation)
    std::ranges::transform(accumulation->parts, std::back_inserter(combined), &Accumulation::Part::combined);
  return countWork(combined, {}, plan).operations;
}

Prediction countWork(const std::vector<Expr> &roots, const std::vector<Expr> &counters, const Launch &launch,
                     const Plan &plan) {
  Prediction prediction = countWork(roots, counters, plan);
  prediction.operations += operationsOf(launch.reduction, plan);
  return prediction;
}

Prediction predictSweep(const Launch &launch, const Dataflow &dataflow, const Plan &plan) {
  Prediction prediction = countWork(expressionsOf(dataflow), launch.nest.counters(), launch, plan);
  prediction.bytes += streamedBytes(dataflow);
  const CostModel model(dataflow, plan);
  if (!launch.schedule)
    return atCost(prediction, model.parallel());
  prediction.shuffles = shufflesPerCell(dataflow, *launch.schedule, plan);
  prediction.haloWaste = haloWasteOf(dataflow, *launch.schedule);
  prediction = atCost(prediction, model.systolic(*launch.schedule));
  prediction.bound = model.instructions(*launch.schedule) > model.traffic() ? Bound::Instructions : Bound::Memory;
  return prediction;
}

Prediction predictScan(const Launch &launch, const Scan &scan, const Plan &plan) {
  constexpr double kRounds = 6; // five of Kogge-Stone, and one that passes each result on
  Prediction prediction = countWork(cellExpressionsOf(launch), Nest{scan.along, {}}.counters(), launch, plan);
  prediction.bytes += storedBytes(scan.body.stores);
  prediction.operations += 2 * operationsOf(scan.accumulation, plan); // for the total, then the prefix
  for (const Accumulation::Part &part : scan.accumulation.parts)
    prediction.shuffles += kRounds * registersOf(part.left.type()) / scan.cells;
  return atRoofline(prediction);
}

Prediction predictWavefront(const Launch &launch, const Wavefront &front, const Plan &plan) {
  Prediction prediction = countWork(cellExpressionsOf(launch), {front.cells.counter}, launch, plan);
  prediction.bytes += storedBytes(front.body.stores);
  for (const Wavefront::Input &input : front.inputs)
    prediction.bytes += input.isOnlyBorder ? 0 : bytesOf(input.type);
  for (const Wavefront::Output &output : front.outputs) {
    prediction.bytes += output.isMasked ? 0 : bytesOf(output.type);
    prediction.shuffles += static_cast<double>(output.ages.size() - output.ages.count(0));
  }
  return atRoofline(prediction);
}

/// Dense multiply-adds each second, as NVIDIA states them.
double tensorPeakFor(Type operand) {
  constexpr double kOfHalves = 494.7e12, kOfDoubles = 33.5e12;
  return operand == Type::F64 ? kOfDoubles : kOfHalves * 2 / bytesOf(operand);
}

/// The caches serve what tiles share, so each operand comes from memory once.
void countProduct(Prediction &prediction, const Launch &launch, const Contraction &product) {
  const auto sizeOf = [](const std::vector<Expr> &counters) {
    constexpr double kAssumedSide = 4096;
    double size = 1;
    for (const Expr counter : counters)
      size *= tripsOr(counter, 1);
    return std::ranges::all_of(counters, [](Expr counter) { return tripsOf(counter).has_value(); })
               ? size
               : std::max(size, kAssumedSide);
  };
  const auto &[left, right] = product.operands;
  prediction.isPerTerm = true;
  prediction.operations = 1;
  prediction.bytes = bytesOf(left.value.type()) / sizeOf(right.axes) + bytesOf(right.value.type()) / sizeOf(left.axes) +
                     storedBytes(launch.nest.body.stores) / sizeOf(product.depth);
}

void countWindow(Prediction &prediction, const Launch &launch, const Contraction &product) {
  constexpr double kBandRows = 64, kBandColumns = 128; // of the runtime's BandedSums
  const double columns = tripsOr(product.window[0].tap, 1), rows = tripsOr(product.window[1].tap, 1);
  prediction.operations = columns * rows;
  prediction.bytes = bytesOf(product.operands[0].value.type()) + storedBytes(launch.nest.body.stores);
  if (product.mapping == Mapping::Tensor) {
    prediction.haloWaste = 1 - kBandRows * kBandColumns / ((kBandRows + rows - 1) * (kBandColumns + columns - 1));
  } else { // As in a wide image, where a warp is one group of lanes.
    prediction.shuffles = (columns - 1) / product.cells;
    prediction.haloWaste = static_cast<double>(ceilDivide(static_cast<int>(columns) - 1, product.cells)) / kWarpLanes;
  }
}

Prediction predictContraction(const Launch &launch, const Contraction &product, const Plan &plan) {
  Prediction prediction;
  product.window.empty() ? countProduct(prediction, launch, product) : countWindow(prediction, launch, product);
  if (product.mapping == Mapping::Tensor) {
    prediction.peak = tensorPeakFor(product.operands[0].value.type());
    return atRoofline(prediction, Bound::TensorCores);
  }
  prediction.operations *= std::max(countWork({product.step}, {}, plan).operations, 1.0);
  prediction.peak /= registersOf(product.partial.type());
  return atRoofline(prediction);
}

} // namespace

std::vector<CountedRead> countReads(const std::vector<Expr> &roots) {
  std::set<Expr> folding;
  for (const Expr fold : collect(roots, Op::Fold))
    folding.insert(fold[0]);
  std::vector<CountedRead> reads;
  for (const Op op : {Op::Tap, Op::Load})
    for (const Expr read : collect(roots, op)) {
      double times = 1;
      for (const Expr variable : read->variables)
        times *= folding.contains(variable) ? tripsOr(variable, kAssumedTrips) : 1;
      reads.push_back({read, times});
    }
  return reads;
}

std::vector<Expr> cellExpressionsOf(const Launch &launch) {
  if (launch.scan) {
    std::vector<Expr> roots = expressionsOf(launch.scan->body);
    std::ranges::copy(launch.scan->terms, std::back_inserter(roots));
    return roots;
  }
  if (launch.wavefront) {
    std::vector<Expr> roots = expressionsOf(launch.wavefront->body);
    std::ranges::transform(launch.wavefront->outputs, std::back_inserter(roots), &Wavefront::Output::value);
    std::ranges::transform(launch.wavefront->carries, std::back_inserter(roots), &Carry::next);
    return roots;
  }
  return launch.dataflow && launch.schedule ? expressionsOf(*launch.dataflow) : expressionsOf(launch.nest.body);
}

std::optional<Prediction> predict(const Launch &launch, const Plan &plan) {
  if (launch.contraction)
    return predictContraction(launch, *launch.contraction, plan);
  if (launch.scan)
    return predictScan(launch, *launch.scan, plan);
  if (launch.wavefront)
    return predictWavefront(launch, *launch.wavefront, plan);
  if (launch.threadAxes.empty())
    return std::nullopt;
  if (launch.dataflow)
    return withLayout(predictSweep(launch, *launch.dataflow, plan), launch.cost);
  Prediction prediction = countWork(cellExpressionsOf(launch), launch.nest.counters(), launch, plan);
  prediction.bytes += storedBytes(launch.nest.body.stores);
  const auto loads = static_cast<double>(workOf(cellExpressionsOf(launch), plan).directLoads);
  const double instructions = kPerThread + std::max(prediction.operations, kPerTap * loads);
  return withLayout(atCost(prediction, overlapped(kPerByte * prediction.bytes, instructions)), launch.cost);
}

Prediction predict(const Fusion &fusion, const Plan &plan) {
  const Dataflow &dataflow = fusion.chain.dataflow;
  const Schedule &schedule = fusion.schedule;
  const Overlap overlap = overlapOf(fusion.chain, schedule);
  double stored = overlap.columns / (kWarpLanes * schedule.cells);
  if (dataflow.axes.size() > kMarch)
    stored *= 1.0 * schedule.tileRows / (schedule.tileRows + schedule.steps * schedule.warmUp);
  if (dataflow.axes.size() > kMiddle)
    stored *= 1.0 * overlap.middleRows / (schedule.warps * schedule.middleRows);

  Prediction prediction = countWork(expressionsOf(dataflow), dataflow.axes, plan);
  prediction.bytes = (prediction.bytes + streamedBytes(dataflow)) / schedule.steps / stored;
  prediction.shuffles = shufflesPerCell(dataflow, schedule, plan);
  prediction.haloWaste = 1 - stored;
  prediction = atCost(prediction, fusion.cost);
  Schedule uncrowded = schedule; // A want of warps slows traffic and instructions alike.
  uncrowded.registers = 0;
  prediction.bound = boundAt(prediction, CostModel(dataflow, plan).fused(fusion.chain, uncrowded));
  return prediction;
}

} // namespace systole
