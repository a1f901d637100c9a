#include "Cost.h"

#include "Graph.h"
#include "Invariants.h"

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

int registersOfResults(const Partial &partial) {
  if (!partial.isMoving)
    return registersOf(partial.value.type());
  int registers = 0;
  for (const Fold::Variable &variable : Fold::of(partial.value).variables)
    registers += registersOf(variable.self.type());
  return registers;
}

/// How often a cell evaluates a node, as the folds around it run.
double timesOf(Expr e, const std::vector<Expr> &folds) {
  double times = 1;
  for (const Expr fold : folds)
    times *= dependsOn(e, fold[0]) ? static_cast<double>(tripsOf(fold[0]).value_or(1)) : 1;
  return times;
}

/// Whether it combines two taps, and is the same for the next cell in another trip, as `a[x + i] - a[x + d + i]` is.
bool slidesAlongLanes(Expr e, const std::vector<Expr> &folds) {
  if (e->op < Op::Add || e->operands.size() != 2 || !e[0].is(Op::Tap) || !e[1].is(Op::Tap))
    return false;
  return std::ranges::any_of(
      folds, [&](Expr fold) { return dependsOn(e[0][kLane], fold[0]) && dependsOn(e[1][kLane], fold[0]); });
}

} // namespace

int accessesOf(const Stream &stream, int cells) {
  const int bytes = cells * stream.rate * bytesOf(stream.type);
  return bytes / std::min(bytes & -bytes, 16);
}

int registersFor(int warps, const Target &target) {
  constexpr int kSchedulers = 4, kUnit = 8; // Each scheduler has its own share, and hands it out in these.
  const int each = target.registersPerMultiprocessor / kSchedulers / target.lanes;
  return std::min(target.registersPerThread, each / ((warps + kSchedulers - 1) / kSchedulers) / kUnit * kUnit);
}

double instructionsOf(Expr e, const Target &target) {
  static const std::set<std::string> kSingle = {"fmin",  "fmax", "fabs",  "copysign", "fma",
                                                "floor", "ceil", "trunc", "rint",     "bit_cast"};
  if (e->op < Op::Convert)
    return 0;
  const Target::Pipes &pipes = target.pipes;
  const Type operand = e.is(Op::Select) || e->operands.empty() ? e.type() : e[0].type();
  const bool isDouble = e.type() == Type::F64 || operand == Type::F64;
  const double width = isDouble && !e.is(Op::Select) ? target.instructionsPerSecond / target.doubleInstructionsPerSecond
                                                     : registersOf(operand);
  if (e.is(Op::Convert) || (e.is(Op::Call) && e->text == "saturate"))
    return isFloat(operand) == isFloat(e.type()) && !isDouble ? 0 : std::max(pipes.conversion, width);
  if ((e.is(Op::Div) || e.is(Op::Rem)) && !isFloat(operand))
    return width * (e[1].is(Op::Constant) ? pipes.constantDivision : pipes.integerDivision);
  if (e.is(Op::Call) && e->text.starts_with("bytes::"))
    return 2; // as a product and its sum count, or a word's two permutations
  if (e.is(Op::Call) && e->text.starts_with("pair::")) {
    const std::map<std::string, double> several = {{"pair::min", pipes.pairedMinimum},
                                                   {"pair::max", pipes.pairedMinimum},
                                                   {"pair::isEqual", 2.5},
                                                   {"pair::choose", 4}};
    return several.contains(e->text) ? several.at(e->text) : 1;
  }
  if (isDivisionOrRoot(e))
    return width * pipes.division;
  const bool isFunction = e.is(Op::Call) && isFloat(operand) && !kSingle.contains(e->text) &&
                          !kSingle.contains(e->text.substr(0, e->text.size() - 1));
  return width * (isFunction ? pipes.function : 1);
}

double instructionsOf(const std::vector<Expr> &roots, const Plan &plan) {
  const Target &target = *plan.target;
  const std::vector<Expr> folds = collect(roots, Op::Fold);
  double instructions = 0;
  walk(roots, [&](Expr e) {
    if (e.is(Op::Load) && !e[1].is(Op::Tap) && !e[0].is(Op::Table) && !plan.arrays.at(e[0]).table)
      instructions += target.march.perDirectLoad * timesOf(e, folds);
    else if (isData(e))
      instructions += instructionsOf(e, target) * timesOf(e, folds);
    return isData(e) && !e.is(Op::Load);
  });
  return instructions;
}

CostModel::CostModel(const StageGraph &graph, const Plan &plan)
    : graph_(graph), target_(*plan.target), costs_(target_.march), rowsWithSeams_(graph.stages.size()) {
  const std::vector<Expr> roots = expressionsOf(graph), folds = collect(roots, Op::Fold);
  int widest = 1;
  std::set<std::pair<Expr, Expr>> loaded;
  double bytes = 0;
  for (const Stage &stage : graph.stages) {
    bytes += !stage.value && loaded.insert({stage.array, stage.origin}).second ? stage.rate * bytesOf(stage.type) : 0;
    widest = std::max(widest, registersOf(stage.type));
  }
  for (const Output &output : graph.outputs)
    bytes += output.isStored ? output.rate * bytesOf(output.type) : 0;
  for (const Store &store : graph.stores)
    bytes += bytesOf(store.value.type()) * (graph.halo == Halo::Loaded ? 1 : densityOf(store.guard));
  traffic_ = target_.costs.perByte * bytes;

  const Work work = workOf(roots, plan);
  double operations = 0;
  walk(roots, [&](Expr e) {
    operations += isData(e) ? instructionsOf(e, target_) * timesOf(e, folds) : 0;
    if (e->taps && isDivisionOrRoot(e))
      divided_ = std::max(divided_, registersOf(e.type()));
    sliding_ += slidesAlongLanes(e, folds) ? registersOf(e.type()) * timesOf(e, folds) : 0;
    if (const Cone cone = e.is(Op::Tap) ? coneOf(e) : Cone{}; cone[kMiddle] != Reach{}) {
      std::optional<Reach> &rows = rowsWithSeams_[static_cast<size_t>(e->value)];
      (rows ? *rows : rows.emplace(cone[kMarch])).include(cone[kMarch]);
    }
    if (e.is(Op::Tap)) {
      const Stage &stage = graph.stages[static_cast<size_t>(e->value)];
      taps_ += registersOf(e.type()) * timesOf(e, folds);
      lines_ += std::max(1, stage.rate * bytesOf(stage.type) / 4) * timesOf(e, folds);
    }
    return isData(e);
  });
  operations /= graph.cellsInWord;
  operations += widest * costs_.perTerm * static_cast<double>(graph.repeats ? graph.terms.size() : 0);
  arithmetic_ = operations + costs_.perDirectLoad * static_cast<double>(work.directLoads + std::ssize(graph.stores));
  for (const Expr read : collect(roots, Op::Load))
    if (!read[0].is(Op::Table) && !plan.arrays.at(read[0]).table && !isData(read[1]) && !isData(read[2]) &&
        std::ranges::find_first_of(read->variables, graph.axes) == read->variables.end())
      shared_ += costs_.perDirectLoad * timesOf(read, folds);
  for (const Stage &stage : graph.stages)
    if (const Expr step = slidingStepOf(graph, stage))
      shared_ += (instructionsOf({stage.value}, plan) - instructionsOf({step}, plan) - 1) / graph.cellsInWord;
}

int CostModel::registers(const Schedule &schedule) const {
  const bool loadsHalo = graph_.halo == Halo::Loaded;
  const int words = schedule.cells / graph_.cellsInWord, cells = words * schedule.middleRows;
  int partials = 0, windows = 0;               // held from row to row, for each time step
  int arriving = invariantRegistersOf(graph_); // those, and what is on its way from or to memory, or to the next step
  int newest = 0; // the rows that have just been taken in. Where a halo is recomputed, few are needed at once.
  for (const Partial &partial : schedule.partials)
    partials += cells * (tripsOf(partial) - 1 + partial.held) * registersOfResults(partial);
  for (size_t i = 0; i < graph_.stages.size(); ++i) {
    const Stage &stage = graph_.stages[i];
    const Intake &intake = schedule.stages[i];
    const int size = registersOf(stage.type), own = words * stage.rate, beside = stage.left() + stage.right();
    const int shuffledRows = schedule.middleRows + stage.shuffledRows.width() - 1;
    const int seam = own * (stage.reach[kMiddle].width() - 1), halo = intake.shuffled ? beside * shuffledRows : 0;
    const Reach ages = intake.shuffled.value_or(Reach{});
    // Another warp's seam comes a row late, and is held only while taps need it.
    const int seamsHeld =
        loadsHalo ? intake.held : std::clamp(intake.held - 1, 0, rowsWithSeams_[i].value_or(Reach{}).width() - 1);
    windows += size * (cells * stage.rate * intake.held + seam * seamsHeld + halo * (ages.width() - 1));
    newest = loadsHalo ? newest + size * (cells * stage.rate + seam + halo)
                       : std::max(newest, size * (cells * stage.rate + (seam + halo) / 2));
    arriving += stage.hasBorder ? costs_.borderRegisters : 0;
    if (stage.value)
      continue;
    const int early = queueBytesOf(graph_, stage, schedule) > 0 ? 0 : schedule.loadsEarly;
    const int beyond = loadsHalo && intake.shuffled ? std::min(own, beside) * shuffledRows * (ages.min + early) : 0;
    arriving += costs_.streamRegisters + size * (own * loadedRowsOf(graph_, stage, schedule) * early + beyond);
    arriving += graph_.repeats && i > 0 ? size * cells : 0;
  }
  for (const Output &output : graph_.outputs)
    arriving += loadsHalo ? costs_.streamRegisters + words * output.rate * registersOf(output.type)
                          : output.isStored * costs_.streamRegisters / 2;
  arriving += words > 1 ? static_cast<int>(std::min<double>(sliding_, INT16_MAX)) : 0;
  for (const Expr term : graph_.repeats ? graph_.terms : std::vector<Expr>{})
    partials += registersOf(term.type());
  if (loadsHalo)
    return costs_.baseRegisters + partials + windows + arriving + newest;
  const double windowSlack = graph_.repeats && schedule.unroll > 1 ? costs_.unrolledSlack : costs_.slack;
  const double held = graph_.axes.size() > kMiddle ? costs_.seamSlack * (partials + windows)
                                                   : costs_.slack * partials + windowSlack * windows;
  return costs_.baseRegisters + costs_.overlapRegisters + static_cast<int>(schedule.steps * held) + arriving + newest +
         costs_.divisionRegisters * divided_ * schedule.cells;
}

/// The cells that a tile computes, for each that it stores.
double CostModel::redundancy(const Schedule &schedule) const {
  if (graph_.halo == Halo::Loaded)
    return 1;
  const TileSize tile = tileSizeOf(graph_, schedule);
  const double rows = std::min(schedule.tileRows, costs_.typicalRows);
  return 1.0 * target_.lanes * schedule.cells / tile.columns * (graph_.isSideBySide() ? 1 : schedule.warps) *
         schedule.middleRows / tile.middleRows * (rows + schedule.steps * schedule.warmUp) / rows;
}

double CostModel::instructions(const Schedule &schedule) const {
  const double perShuffle = graph_.halo == Halo::Loaded ? costs_.perLoadedShuffle : costs_.perShuffle;
  const double cells = schedule.cells * schedule.middleRows;
  double accesses = costs_.perRow, exchanges = 0;
  for (const Stage &stage : graph_.stages) {
    accesses += costs_.perAccess * accessesOf(stage, schedule.cells) * loadedRowsOf(graph_, stage, schedule);
    exchanges += perShuffle * shufflesOf(graph_, stage, schedule) * registersOf(stage.type);
    // A window's rows move on by copies, unless unrolling renames them. A partial result moves as its FMA's
    // destination.
    if (graph_.repeats && schedule.unroll == 1)
      exchanges += costs_.perCopy * cells / graph_.cellsInWord * registersOf(stage.type) *
                   schedule.stages[&stage - graph_.stages.data()].held;
    if (seamBytesOf(graph_, stage, schedule) > 0)
      exchanges += costs_.perSeamAccess * 2 * accessesOf(stage, schedule.cells) * (stage.reach[kMiddle].width() - 1);
  }
  for (const Output &output : graph_.outputs)
    accesses += output.isStored ? costs_.perAccess * accessesOf(output, schedule.cells) * schedule.middleRows : 0;
  return (arithmetic_ - shared_ + (shared_ + exchanges + accesses / schedule.steps) / cells) * redundancy(schedule);
}

/// A factor for the want of warps with which to hide latency.
double CostModel::stalls(const Schedule &schedule) const {
  if (graph_.halo == Halo::Recomputed && graph_.axes.size() > kMiddle) // At a barrier, all of a block's warps wait.
    return 1 + costs_.perMissingWarp * std::max(0, costs_.warpsAtABarrier - schedule.warps);
  const Target::Crowding &crowding = graph_.halo == Halo::Loaded ? costs_.sweepCrowding : costs_.passCrowding;
  return crowding.at(1.0 * schedule.registers / target_.registersPerThread);
}

double CostModel::systolic(const Schedule &schedule) const {
  if (schedule.cells % graph_.cellsInWord != 0)
    return INFINITY;
  // Memory serves a warp best when each lane takes one or two full vectors.
  int bytes = 1;
  for (const Stage &stage : graph_.stages)
    bytes = std::max(bytes, schedule.cells * stage.rate * bytesOf(stage.type));
  const auto excess = static_cast<double>(bytes - target_.vectorBytes);
  const double awkwardness = 1 + (excess < 0 ? -excess * costs_.perMissingByte : excess * costs_.perExcessByte);
  // A halo is read, but not written.
  const double traffic = traffic_ * awkwardness / schedule.steps * (1 + redundancy(schedule)) / 2;

  // A deep pass has too few warps to hide the time that memory takes, unless a queue does.
  const double waiting = schedule.steps > 1 && schedule.queue == 0 ? costs_.waiting : 1;
  return target_.overlapped(traffic, instructions(schedule)) * waiting * stalls(schedule);
}

double CostModel::parallel() const {
  // Under a reduction, a thread takes many cells and divides, in 64 bits, to find each.
  const auto divisions = static_cast<double>(graph_.terms.empty() ? 0 : graph_.axes.size() - 1);
  return target_.overlapped(traffic_, target_.costs.perThread + divisions * 2 * target_.pipes.integerDivision +
                                          std::max(arithmetic_, target_.costs.perCachedLoad * lines_));
}

double CostModel::patches(const Rim &rim, int steps) const {
  // The rim is steps - 1 cones thick, and its halo shrinks from step to step.
  const size_t axes = graph_.axes.size();
  double layers = 0;
  for (size_t axis = 0; axis < axes; ++axis)
    layers += (rim.step.at(axis).width() - 1) * (1.5 * steps - 1);
  return layers / costs_.typicalSides.at(axes - 1) * costs_.patchOverheads.at(axes - 1) *
         (target_.costs.perThread + std::max(arithmetic_, target_.costs.perCachedLoad * taps_));
}

} // namespace systole
