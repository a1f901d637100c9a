#include "Cost.h"

#include "Graph.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

constexpr double kPerStep = 24, kPerAccess = 6, kPerShuffle = 4, kPerDirectLoad = 8;
constexpr int kBaseRegisters = 24, kEdgeRegisters = 22, kFewEdgeRegisters = 8, kPerStreamRegisters = 6,
              kPerBorderRegisters = 12;

/// Memory serves a warp best when each lane takes one or two full vectors.
double awkwardness(const Dataflow &dataflow, int cells) {
  int bytes = 1;
  for (const Input &input : dataflow.inputs)
    bytes = std::max(bytes, cells * input.rate * bytesOf(input.type));
  return bytes < 16 ? 1 + (16 - bytes) / 24.0 : 1 + (bytes - 16) / 400.0;
}

int resultRegisters(Expr fold) {
  int registers = 0;
  for (const Fold::Variable &variable : Fold::of(fold).variables)
    registers += registersOf(variable.self.type());
  return registers;
}

} // namespace

double overlapped(double a, double b) { return std::pow(std::pow(a, 4) + std::pow(b, 4), 0.25); }

int accessesOf(const Stream &stream, int cells) {
  const int bytes = cells * stream.rate * bytesOf(stream.type);
  return bytes / std::min(bytes & -bytes, 16);
}

CostModel::CostModel(const Dataflow &dataflow, const Plan &plan)
    : dataflow_(dataflow), work_(workOf(expressionsOf(dataflow), plan)) {
  walk(expressionsOf(dataflow), [&](Expr e) {
    if (e.is(Op::Select) && !e[0]->taps && !collect(e[0], Op::Inside).empty())
      edgeChoices_ += registersOf(e.type());
    return !e.is(Op::Load);
  });
  int widest = 1;
  std::set<std::pair<Expr, Expr>> loaded;
  for (const Input &input : dataflow.inputs) {
    traffic_ += input.value || !loaded.insert({input.array, input.origin}).second
                    ? 0
                    : kPerByte * input.rate * bytesOf(input.type);
    widest = std::max(widest, registersOf(input.type));
  }
  for (const Output &output : dataflow.outputs)
    traffic_ += dataflow.isChain && output.domains.empty() ? 0 : kPerByte * output.rate * bytesOf(output.type);
  for (const Store &store : dataflow.stores)
    traffic_ += kPerByte * bytesOf(store.value.type());
  arithmetic_ = static_cast<double>(widest * (work_.fmas + work_.otherOperations)) +
                kPerDirectLoad * static_cast<double>(work_.directLoads + std::ssize(dataflow.stores));
  for (const Expr tap : collect(expressionsOf(dataflow), Op::Tap)) {
    double times = registersOf(tap.type());
    for (const Expr counter : tap->variables)
      times *= static_cast<double>(tripsOf(counter).value_or(1));
    taps_ += times;
  }
}

int CostModel::heldResults(const Schedule &schedule) const {
  const int cells = schedule.cells * schedule.middleRows;
  int registers = 0;
  for (const Stage &stage : schedule.stages)
    registers += cells * stage.held * registersOf(stage.value.type());
  for (const Stage &sum : schedule.movingSums)
    registers +=
        cells * (static_cast<int>(tripsOf(sum.value[0]).value_or(1)) - 1 + sum.held) * resultRegisters(sum.value);
  return registers;
}

int CostModel::registers(const Schedule &schedule) const {
  int registers = kBaseRegisters + heldResults(schedule);
  for (size_t i = 0; i < dataflow_.inputs.size(); ++i) {
    const Input &input = dataflow_.inputs[i];
    const Intake &intake = schedule.inputs[i];
    const int own = schedule.cells * input.rate, halo = input.left() + input.right();
    int elements =
        own * (schedule.middleRows + input.reach[kMiddle].width() - 1) * (1 + intake.held + schedule.loadsEarly);
    if (intake.shuffled)
      elements +=
          (halo * intake.shuffled->width() + std::min(own, halo) * (intake.shuffled->min + schedule.loadsEarly)) *
          (schedule.middleRows + input.shuffledRows.width() - 1);
    registers += kPerStreamRegisters + elements * registersOf(input.type);
  }
  for (const Output &output : dataflow_.outputs)
    registers += kPerStreamRegisters + schedule.cells * output.rate * registersOf(output.type);
  return registers;
}

double CostModel::instructions(const Schedule &schedule) const {
  double step = kPerStep;
  for (const Input &input : dataflow_.inputs) {
    step += kPerAccess * accessesOf(input, schedule.cells) * (schedule.middleRows + input.reach[kMiddle].width() - 1);
    step += kPerShuffle * (input.left() + input.right()) * registersOf(input.type) *
            (schedule.middleRows + input.shuffledRows.width() - 1);
  }
  for (const Output &output : dataflow_.outputs)
    step += kPerAccess * accessesOf(output, schedule.cells) * schedule.middleRows;
  return arithmetic_ + step / (schedule.cells * schedule.middleRows);
}

double CostModel::systolic(const Schedule &schedule) const {
  // Many registers leave few warps to hide latency with; too many spill.
  const double used = static_cast<double>(registers(schedule)) / kMaxRegisters;
  const double crowding = 1 + 0.1 * used * used + 2 * std::max(0.0, used - 0.68);
  return overlapped(traffic_ * awkwardness(dataflow_, schedule.cells), instructions(schedule)) * crowding;
}

int CostModel::fusedRegisters(const Schedule &schedule) const {
  const int cells = schedule.cells * schedule.middleRows;
  int held = heldResults(schedule), arriving = 0, passing = 0;
  for (size_t i = 0; i < dataflow_.inputs.size(); ++i) {
    const Input &input = dataflow_.inputs[i];
    const Intake &intake = schedule.inputs[i];
    const int size = registersOf(input.type), seam = (input.reach[kMiddle].width() - 1) * schedule.cells;
    const int halo = (input.left() + input.right()) * (schedule.middleRows + input.shuffledRows.width() - 1);
    held += size * (cells * intake.held + seam * std::max(intake.held - 1, 0) +
                    (intake.shuffled ? halo * (intake.shuffled->width() - 1) : 0));
    arriving += input.value ? 0
                            : kPerStreamRegisters +
                                  (queueBytesOf(input, schedule) > 0 ? 0 : size * cells * schedule.loadsEarly);
    passing = std::max(passing, size * (cells + (seam + halo) / 2));
  }
  // The compiler needs some slack, and a choice at the edges keeps both of its values alive for a while. In a 2D pass,
  // so few tiles are at an edge that they may spill.
  const bool is3d = dataflow_.axes.size() > kMiddle, isFlatPass = !is3d && schedule.steps > 1;
  const double slack = is3d ? 0.25 * held : isFlatPass ? 2.2 : 0.1 * held;
  const double perStep = held + slack + 0.65 * cells * edgeChoices_;
  // kEdgeRegisters has room for one field's border.
  const auto borders =
      std::ranges::count_if(dataflow_.inputs, [](const Input &input) { return input.keeps.has_value(); });
  return kBaseRegisters + (isFlatPass ? kFewEdgeRegisters : kEdgeRegisters) +
         kPerBorderRegisters * std::max(static_cast<int>(borders) - 1, 0) + static_cast<int>(schedule.steps * perStep) +
         arriving + passing;
}

double CostModel::fused(const Chain &chain, const Schedule &schedule) const {
  constexpr double kPerLaneShuffle = 2, kPerSeamAccess = 16, kTypicalRows = 400;
  const double cells = schedule.cells * schedule.middleRows;
  double exchanges = 0, accesses = kPerStep;
  for (const Input &input : dataflow_.inputs) {
    exchanges += kPerLaneShuffle * (input.left() + input.right()) * registersOf(input.type) *
                 (schedule.middleRows + input.shuffledRows.width() - 1);
    exchanges += kPerSeamAccess * 2 * accessesOf(input, schedule.cells) * (input.reach[kMiddle].width() - 1);
    accesses += input.value ? 0 : 2 * kPerAccess * accessesOf(input, schedule.cells) * schedule.middleRows;
  }
  const Overlap overlap = overlapOf(chain, schedule);
  const double rows = std::min<double>(schedule.tileRows, kTypicalRows);
  const double lanes = 32.0 * schedule.cells / overlap.columns,
               middle = dataflow_.axes.size() > kMiddle
                            ? 1.0 * schedule.warps * schedule.middleRows / overlap.middleRows
                            : 1;
  const double redundancy = lanes * middle * (rows + schedule.steps * schedule.warmUp) / rows;
  const double instructions = (arithmetic_ + (exchanges + accesses / schedule.steps) / cells) * redundancy;
  // A halo is read, but not written.
  const double traffic = traffic_ * awkwardness(dataflow_, schedule.cells) / schedule.steps * (1 + redundancy) / 2;
  // The registers decide how many warps there are to hide latency, and at a barrier all of a block's wait.
  const bool is3d = dataflow_.axes.size() > kMiddle, isQueued = schedule.queue > 0;
  const double used = 1.0 * schedule.registers / kMaxRegisters;
  const double crowding = is3d ? 1 + 0.05 * std::max(0, 12 - schedule.warps) : 1 + 0.5 * std::max(0.0, used - 0.75);
  // A queue hides the time that memory takes, for which a whole block would wait. But a warp on its own then waits for
  // shared memory in each step.
  constexpr double kWaiting = 1.1;
  return overlapped(traffic * (!isQueued && schedule.steps > 1 ? kWaiting : 1),
                    instructions * (schedule.steps > 1 && isQueued != is3d ? kWaiting : 1)) *
         crowding;
}

double CostModel::parallel() const { return overlapped(traffic_, kPerThread + std::max(arithmetic_, kPerTap * taps_)); }

} // namespace systole
