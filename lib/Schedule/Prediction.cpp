// Where the scheduler has priced a kernel, that price is the prediction. Any other kernel gets a plain roofline.
#include "systole/Schedule/Prediction.h"

#include "Cost.h"
#include "Graph.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

Prediction blankFor(const Target &target) { return {.target = &target, .peak = target.instructionsPerSecond}; }

double tripsOr(Expr counter, std::int64_t assumed) { return static_cast<double>(tripsOf(counter).value_or(assumed)); }

/// How many cells read each element, as four do of `coarse[y / 2 * m + x / 2]`.
double cellsSharing(const Polynomial &address) {
  double cells = 1;
  for (const auto &[monomial, coefficient] : address.terms())
    for (const Expr atom : monomial)
      if (const std::int64_t by = atom.is(Op::Div) || atom.is(Op::Shr) ? asInteger(atom[1]).value_or(0) : 0;
          by > 0 && !isInvariant(atom) && !isData(atom))
        cells *= atom.is(Op::Div) ? static_cast<double>(by) : std::exp2(by);
  return cells;
}

/// The cache serves a read that stands still along some axis. Reads that differ only by a constant together move at
/// most one stride for each cell.
double loadedBytes(const std::vector<Expr> &roots, const std::vector<Expr> &counters, const Plan &plan) {
  std::map<std::pair<Expr, Polynomial>, double> runs;
  for (const auto &[read, times] : countReads(roots))
    if (read.is(Op::Load) && !read[0].is(Op::Table) && !plan.arrays.at(read[0]).table &&
        (read[1]->taps || std::ranges::all_of(counters, [&](Expr counter) { return dependsOn(read[1], counter); }))) {
      const Polynomial address = withoutWrapping(read[1]);
      if (const double cells = cellsSharing(address); cells > 1)
        runs[{read[0], 0}] = bytesOf(read.type()) / cells;
      else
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

double streamedBytes(const StageGraph &graph) {
  double sum = 0;
  for (const Store &store : graph.stores)
    sum += bytesOf(store.value.type()) * densityOf(store.guard);
  std::set<std::pair<Expr, Expr>> loaded;
  for (const Stage &stage : graph.stages)
    if (!stage.value && loaded.insert({stage.array, stage.origin}).second)
      sum += stage.rate * bytesOf(stage.type);
  for (const Output &output : graph.outputs)
    if (output.isStored)
      sum += output.rate * bytesOf(output.type);
  return sum;
}

/// The arithmetic of these expressions, and the bytes of the loads that they make cell by cell.
Prediction countWork(const std::vector<Expr> &roots, const std::vector<Expr> &counters, const Plan &plan) {
  Prediction prediction = blankFor(*plan.target);
  const Work work = workOf(roots, plan);
  prediction.operations = static_cast<double>(work.fmas + work.otherOperations);
  prediction.bytes = loadedBytes(roots, counters, plan);
  walk(roots, [&](Expr e) {
    prediction.assumesTrips |= e.is(Op::Fold) && !tripsOf(e[0]);
    if (e.type() == Type::F64 && e->op > Op::Convert && isData(e))
      prediction.peak = plan.target->doubleInstructionsPerSecond;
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
  const Target &target = *prediction.target;
  return target.instructionsPerSecond / cost >= target.overlap.memoryBoundShare * prediction.memoryCeiling()
             ? Bound::Memory
             : Bound::Instructions;
}

Prediction atCost(Prediction prediction, double cost) {
  prediction.speed = std::min(prediction.target->instructionsPerSecond / cost, prediction.memoryCeiling());
  prediction.bound = boundAt(prediction, cost);
  return prediction;
}

/// `priced` also counts the sectors that are wasted where the elements of neighbouring lanes lie apart.
Prediction withLayout(Prediction prediction, double priced) {
  constexpr double kClearlySlower = 0.9;
  const double speed = prediction.target->instructionsPerSecond / priced;
  if (speed < kClearlySlower * prediction.speed)
    prediction.bound = Bound::ScatteredAccesses;
  prediction.speed = std::min(prediction.speed, speed);
  return prediction;
}

double shufflesPerCell(const StageGraph &graph, const Schedule &schedule, const Plan &plan) {
  return static_cast<double>(workPerRow(graph, schedule, plan).shuffles) / (schedule.cells * schedule.middleRows);
}

/// A single sweep computes nothing twice, but it loads the halo of each tile.
double haloWasteOf(const StageGraph &graph, const Schedule &schedule, const Target &target) {
  if (graph.halo == Halo::Packed)
    return 1 - 1.0 * tileSizeOf(graph, schedule).columns / (target.lanes * schedule.cells);
  double own = 0, loaded = 0;
  for (const Stage &stage : graph.stages) {
    const double columns = target.lanes * schedule.cells * stage.rate, rows = schedule.tileRows;
    own += columns * rows * schedule.middleRows;
    loaded += (columns + stage.left() + stage.right()) * (rows + stage.reach[kMarch].width() - 1) *
              (schedule.middleRows + stage.reach[kMiddle].width() - 1);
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

Prediction predictSweep(const Launch &launch, const StageGraph &graph, const Plan &plan) {
  Prediction prediction = countWork(expressionsOf(graph), launch.nest.counters(), launch, plan);
  prediction.bytes += streamedBytes(graph);
  prediction.operations /= graph.cellsInWord;
  const CostModel model(graph, plan);
  const auto *systolic = launch.as<Systolic>();
  if (!systolic)
    return atCost(prediction, model.parallel());
  prediction.shuffles = shufflesPerCell(graph, systolic->schedule, plan);
  prediction.haloWaste = haloWasteOf(graph, systolic->schedule, *plan.target);
  prediction = atCost(prediction, model.systolic(systolic->schedule));
  prediction.bound = model.instructions(systolic->schedule) > model.traffic() ? Bound::Instructions : Bound::Memory;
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

double tensorPeakFor(Type operand, const Target &target) {
  return operand == Type::F64 ? target.tensorDoubleFmasPerSecond
                              : target.tensorHalfFmasPerSecond * 2 / bytesOf(operand);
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
  prediction.haloWaste = 1 - kBandRows * kBandColumns / ((kBandRows + rows - 1) * (kBandColumns + columns - 1));
}

Prediction predictContraction(const Launch &launch, const Contraction &product, const Plan &plan) {
  Prediction prediction = blankFor(*plan.target);
  product.window.empty() ? countProduct(prediction, launch, product) : countWindow(prediction, launch, product);
  if (product.mapping == Mapping::Tensor) {
    prediction.peak = tensorPeakFor(product.operands[0].value.type(), *plan.target);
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
  if (const auto *scan = launch.as<Scan>()) {
    std::vector<Expr> roots = expressionsOf(scan->body);
    std::ranges::copy(scan->terms, std::back_inserter(roots));
    return roots;
  }
  if (const auto *front = launch.as<Wavefront>()) {
    std::vector<Expr> roots = expressionsOf(front->body);
    std::ranges::transform(front->outputs, std::back_inserter(roots), &Wavefront::Output::value);
    std::ranges::transform(front->carries, std::back_inserter(roots), &Carry::next);
    return roots;
  }
  const auto *systolic = launch.as<Systolic>();
  return systolic ? expressionsOf(systolic->graph) : expressionsOf(launch.nest.body);
}

std::optional<Prediction> predict(const Launch &launch, const Plan &plan) {
  if (const auto *contraction = launch.as<Contraction>())
    return predictContraction(launch, *contraction, plan);
  if (const auto *scan = launch.as<Scan>())
    return predictScan(launch, *scan, plan);
  if (const auto *front = launch.as<Wavefront>())
    return predictWavefront(launch, *front, plan);
  if (launch.threadAxes.empty())
    return std::nullopt;
  if (const StageGraph *graph = launch.graph())
    return withLayout(predictSweep(launch, *graph, plan), launch.cost);
  Prediction prediction = countWork(cellExpressionsOf(launch), launch.nest.counters(), launch, plan);
  prediction.bytes += storedBytes(launch.nest.body.stores);
  const auto loads = static_cast<double>(workOf(cellExpressionsOf(launch), plan).directLoads);
  return withLayout(atCost(prediction, plan.target->threadCost(prediction.bytes, prediction.operations, loads)),
                    launch.cost);
}

Prediction predict(const Fusion &fusion, const Plan &plan) {
  const StageGraph &graph = fusion.graph;
  const Schedule &schedule = fusion.schedule;
  const TileSize overlap = tileSizeOf(graph, schedule);
  double stored = 1.0 * overlap.columns / (plan.target->lanes * schedule.cells);
  if (graph.axes.size() > kMarch)
    stored *= 1.0 * schedule.tileRows / (schedule.tileRows + schedule.steps * schedule.warmUp);
  if (graph.axes.size() > kMiddle)
    stored *= 1.0 * overlap.middleRows / ((graph.isSideBySide() ? 1 : schedule.warps) * schedule.middleRows);

  Prediction prediction = countWork(expressionsOf(graph), graph.axes, plan);
  prediction.bytes = (prediction.bytes + streamedBytes(graph)) * fusion.members / schedule.steps / stored;
  prediction.operations *= 1.0 * fusion.members / graph.cellsInWord;
  prediction.shuffles = shufflesPerCell(graph, schedule, plan);
  prediction.haloWaste = 1 - stored;
  prediction = atCost(prediction, fusion.cost);
  Schedule uncrowded = schedule; // A want of warps slows traffic and instructions alike.
  uncrowded.registers = 0;
  prediction.bound = boundAt(prediction, CostModel(graph, plan).systolic(uncrowded));
  return prediction;
}

} // namespace systole
