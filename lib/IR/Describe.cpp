// Plans in words.
#include "systole/IR/Plan.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string namesOf(const std::vector<Expr> &things) {
  std::vector<std::string> names;
  for (const Expr thing : things)
    if (std::ranges::find(names, thing->name) == names.end())
      names.push_back(thing->name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string namesOfCarries(const std::vector<Carry> &carries) {
  std::vector<Expr> things;
  things.reserve(carries.size());
  for (const Carry &carry : carries)
    things.push_back(carry.home ? carry.home->array : carry.self);
  return namesOf(things);
}

std::vector<std::string> describeScan(const Scan &scan) {
  return {fmt::format("scans    {} along {}{}", namesOfCarries(scan.accumulation.carries),
                      namesOf(Nest{scan.along, {}}.counters()),
                      scan.lines.empty() ? "" : ", for each " + namesOf(scan.lines)),
          fmt::format("lanes    {} each in order, then Kogge-Stone across the warp", counted(scan.cells, "cell")),
          "blocks   look back at the totals of those before, in the same pass"};
}

std::vector<std::string> describeWavefront(const Wavefront &front) {
  std::vector<std::string> lines = {fmt::format("lanes    one {} each, running {} in the source's order",
                                                front.lines.counter->name, front.cells.counter->name)};
  if (front.skew > 0)
    lines.push_back(fmt::format("skew     each lane runs {} behind its neighbour, and takes its results by shuffle",
                                counted(front.skew, "cell")));
  if (front.sweeps > 1)
    lines.push_back(fmt::format("sweeps   up to {} in one launch, each following the one before", front.sweeps));
  if (!front.batches.empty())
    lines.push_back("batches  " + namesOf(front.batches));
  std::vector<Expr> held, staged;
  for (const Carry &carry : front.carries)
    held.push_back(carry.home ? carry.home->array : carry.self);
  for (const Wavefront::Input &input : front.inputs)
    staged.push_back(input.array);
  for (const Wavefront::Output &output : front.outputs) {
    if (output.border)
      held.push_back(output.array);
    if (!output.isMasked)
      staged.push_back(output.array);
  }
  if (!held.empty())
    lines.push_back("holds    the last values of " + namesOf(held));
  if (!staged.empty())
    lines.push_back(fmt::format("stages   {} in shared memory, {} at a time, fetched {} ahead", namesOf(staged),
                                counted(front.chunk, "step"), counted(front.ahead, "chunk")));
  return lines;
}

std::string describeHeld(const Dataflow &dataflow, const Schedule &schedule) {
  std::vector<std::string> parts;
  std::int64_t sums = 0;
  for (const Stage &stage : schedule.stages)
    sums += stage.held;
  for (const Stage &sum : schedule.movingSums)
    sums += (tripsOf(sum.value[0]).value_or(1) - 1) * std::ssize(Fold::of(sum.value).variables);
  if (sums > 0)
    parts.push_back(counted(sums, "row") + " of partial results");
  for (size_t i = 0; i < dataflow.inputs.size(); ++i)
    if (schedule.inputs[i].held > 0)
      parts.push_back(counted(schedule.inputs[i].held, "row") + " of " + dataflow.inputs[i].array->name);
  if (parts.size() < 2)
    return parts.empty() ? "nothing" : parts[0];
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

void describeSystolic(const Dataflow &dataflow, const Schedule &schedule, const Plan &plan, int columns,
                      std::vector<std::string> &lines) {
  const std::vector<Expr> &axes = dataflow.axes;
  lines.push_back(fmt::format("lanes    along {}, {} each: a warp writes {} columns", axes[kLane]->name,
                              counted(schedule.cells, "cell"), columns));
  if (axes.size() > kMarch)
    lines.push_back(fmt::format("march    {} {} in tiles of up to {}, holding {}",
                                schedule.direction > 0 ? "down" : "up", axes[kMarch]->name,
                                counted(schedule.tileRows, "row"), describeHeld(dataflow, schedule)));
  if (axes.size() > kMiddle)
    lines.push_back(
        fmt::format("middle   {} of {} in each lane", counted(schedule.middleRows, "row"), axes[kMiddle]->name));
  if (axes.size() > kMiddle + 1)
    lines.push_back("batches  " + namesOf({axes.begin() + kMiddle + 1, axes.end()}));

  const Work work = workPerStep(dataflow, schedule, plan);
  std::string step = counted(work.loads, "load") + ", " + counted(work.shuffles, "shuffle");
  if (work.fmas > 0)
    step += ", " + counted(work.fmas, "FMA");
  if (work.otherOperations > 0)
    step += ", " + counted(work.otherOperations, work.fmas > 0 ? "other operation" : "operation");
  lines.push_back(
      fmt::format("per step {}, {}; about {} registers", step, counted(work.stores, "store"), schedule.registers));

  std::vector<Expr> direct;
  for (const Expr read : collect(expressionsOf(dataflow), Op::Load))
    if (!read[0].is(Op::Table) && !plan.arrays.at(read[0]).table)
      direct.push_back(read[0]);
  if (!direct.empty())
    lines.push_back(fmt::format(
        "direct   reads of {} go to memory cell by cell: they are not at fixed offsets, or the data decides on them",
        namesOf(direct)));
  if (dataflow.hasRim)
    lines.emplace_back("rim      cells that the border rule affects run the loop's own body, one per thread");
}

/// How far beyond the cells that are written each array is read: what a neighbouring sub-grid must supply.
void describeHalos(const Dataflow &dataflow, const std::function<Reach(size_t, Axis)> &reachOf,
                   std::vector<std::string> &lines) {
  std::map<Expr, std::array<Reach, 3>> halos;
  for (size_t i = 0; i < dataflow.inputs.size(); ++i)
    for (const Axis axis : {kLane, kMarch, kMiddle})
      if (!dataflow.inputs[i].value)
        halos[dataflow.inputs[i].array].at(axis).include(reachOf(i, axis));
  for (const auto &[array, halo] : halos) {
    std::vector<std::string> sides;
    for (size_t axis = 0; axis < std::min<size_t>(dataflow.axes.size(), 3); ++axis)
      if (halo.at(axis).width() > 1)
        sides.push_back(fmt::format("{} before and {} after along {}", -halo.at(axis).min, halo.at(axis).max,
                                    dataflow.axes[axis]->name));
    if (!sides.empty())
      lines.push_back(fmt::format("halo     {}: {}", array->name, fmt::join(sides, ", ")));
  }
}

} // namespace

std::vector<std::string> describe(const Launch &launch, const Plan &plan) {
  std::vector<std::string> lines;
  if (const auto *contraction = launch.as<Contraction>()) {
    lines = describe(*contraction, plan);
  } else if (const auto *scan = launch.as<Scan>()) {
    lines = describeScan(*scan);
  } else if (const auto *front = launch.as<Wavefront>()) {
    lines = describeWavefront(*front);
  } else if (const auto *systolic = launch.as<Systolic>()) {
    describeSystolic(systolic->dataflow, systolic->schedule, plan, 32 * systolic->schedule.cells, lines);
  } else {
    std::vector<Expr> threads, serial;
    for (const NestLoop &loop : launch.nest.loops)
      (loop.serial ? serial : threads).push_back(loop.counter);
    lines.push_back("why      " + std::get<Parallel>(launch.algorithm).why);
    lines.push_back(threads.empty() ? "threads  one" : "threads  one for each " + namesOf(threads));
    if (!serial.empty())
      lines.back() += ", running " + namesOf(serial) + " in order";
  }
  if (launch.reduction)
    lines.push_back(
        fmt::format("reduces  {}: each warp leaves a total, and a second kernel combines those in a fixed order",
                    namesOfCarries(launch.reduction->carries)));
  if (!launch.whyNotFused.empty())
    lines.push_back("unfused  from the nest before: " + launch.whyNotFused);
  if (!launch.inspected.empty())
    lines.push_back(fmt::format(
        "survey   a kernel first finds which part of {} is read, if it must be copied or could overlap an output",
        namesOf(launch.inspected)));
  if (const Dataflow *dataflow = launch.dataflow())
    describeHalos(
        *dataflow,
        [&](size_t i, Axis axis) {
          const Input &input = dataflow->inputs[i];
          return axis == kLane ? Reach{-input.left(), input.right()} : input.reach.at(axis);
        },
        lines);
  if (launch.isBeside)
    lines.emplace_back("beside   the nest before, on a second stream, since neither needs the other");
  return lines;
}

std::vector<std::string> describe(const Fusion &fusion, const Plan &plan) {
  const Chain &chain = fusion.chain;
  const Schedule &schedule = fusion.schedule;
  const Overlap overlap = overlapOf(chain, schedule);
  std::vector<std::string> lines;
  if (chain.sites.size() > 1) {
    std::vector<unsigned> numbers(chain.sites.size());
    std::ranges::transform(chain.sites, numbers.begin(), &Site::line);
    lines.push_back(fmt::format("fuses    the nests at lines {}", fmt::join(numbers, ", ")));
  }
  if (chain.dataflow.outputs[0].feeds)
    lines.push_back(fmt::format(
        "steps    {} in each pass over memory; a remainder takes shorter passes, or single sweeps", schedule.steps));
  describeSystolic(chain.dataflow, schedule, plan, overlap.columns, lines);
  if (chain.dataflow.axes.size() > kMiddle)
    lines.push_back(fmt::format("block    {} write {} of {}, and exchange the rest in shared memory",
                                counted(schedule.warps, "warp"), counted(overlap.middleRows, "row"),
                                chain.dataflow.axes[kMiddle]->name));
  if (!chain.unstored.empty())
    lines.push_back(
        fmt::format("unstored {}{}", namesOf(chain.unstored), chain.needsLastIteration ? ", until the last step" : ""));
  lines.emplace_back("edges    only tiles that meet a border test for it");
  describeHalos(
      chain.dataflow,
      [&](size_t input, Axis axis) {
        const Reach own = chain.cones[input].at(axis), step = chain.cone().at(axis);
        return Reach{own.min + (schedule.steps - 1) * step.min, own.max + (schedule.steps - 1) * step.max};
      },
      lines);
  return lines;
}

std::string toString(const Plan &plan) {
  static constexpr std::array kTouches = {"reads",  "reads within", "speculates", "may read", "may read anywhere",
                                          "writes", "may write",    "distinct"};
  std::string text = fmt::format("plan for {}, line {}\n", plan.function, plan.site.line);
  for (const auto &[pointer, array] : plan.arrays)
    for (const auto &[touch, box] : array.boxes) {
      text += fmt::format("  {} {}", kTouches.at(static_cast<size_t>(touch)), pointer->name);
      for (const Range &range : box.ranges)
        text += fmt::format("[{} .. {} by {}]", toString(range.first), toString(range.last), toString(range.stride));
      text += isTrue(box.when) ? "\n" : fmt::format(" if {}\n", toString(box.when));
    }
  for (const Check &check : plan.checks)
    text += fmt::format("  require {}\n", toString(check.holds));
  const auto printLags = [&](const Dataflow &dataflow, const Schedule &schedule) {
    const auto print = [&](std::string_view kind, const std::string &name, const auto &stage) {
      text += fmt::format("    {} {}: lead {}, held {}\n", kind, name, stage.lead, stage.held);
    };
    for (size_t i = 0; i < dataflow.inputs.size(); ++i)
      print(dataflow.inputs[i].value ? "version" : "input", dataflow.inputs[i].array->name, schedule.inputs[i]);
    for (const Stage &sum : schedule.movingSums)
      print("moving", Fold::of(sum.value).variables[0].self->name, sum);
    for (const Stage &stage : schedule.stages)
      print("stage", stage.value->name.empty() ? "partial" : stage.value->name, stage);
  };
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    text += fmt::format("  launch {}, line {}{}\n", nameOf(launch.mapping()), launch.nest.site().line,
                        launch.isBeside ? ", beside the one before" : "");
    if (const auto *systolic = launch.as<Systolic>())
      printLags(systolic->dataflow, systolic->schedule);
  });
  forEachFusion(plan.commands, [&](const Fusion &fusion) {
    text += fmt::format("  fusion, line {}, if {}\n", fusion.chain.sites[0].line, toString(fusion.chain.applies));
    printLags(fusion.chain.dataflow, fusion.schedule);
  });
  return text;
}

} // namespace systole
