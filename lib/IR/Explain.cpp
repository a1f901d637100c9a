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
  return parts.empty() ? "nothing" : fmt::format("{}", fmt::join(parts, " and "));
}

void describeSystolic(const Dataflow &dataflow, const Schedule &schedule, const Plan &plan,
                      std::vector<std::string> &lines) {
  const std::vector<Expr> &axes = dataflow.axes;
  lines.push_back(fmt::format("lanes    along {}, {} each: a warp writes {} columns", axes[kLane]->name,
                              counted(schedule.cells, "cell"), 32 * schedule.cells));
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

void explainSteps(const std::vector<Step> &steps, const Plan &plan, const std::string &qualifier,
                  std::vector<Expr> &repeated, std::string &text) {
  for (const Step &step : steps) {
    if (const auto *repeat = std::get_if<Repeat>(&step)) {
      repeated.push_back(repeat->loop.counter);
      explainSteps(repeat->steps, plan, qualifier, repeated, text);
      repeated.pop_back();
      continue;
    }
    const auto &launch = std::get<Launch>(step);
    text += fmt::format("{}:{}: {}\n", plan.file, launch.nest.site().line, nameOf(launch.mapping()));
    if (!qualifier.empty())
      text += fmt::format("  when     {}\n", qualifier);
    for (const std::string &line : describe(launch, plan))
      text += "  " + line + "\n";
    if (!repeated.empty())
      text += fmt::format("  repeated one launch for each {}, since an iteration needs the ones before; the arrays "
                          "stay on the device\n",
                          namesOf(repeated));
  }
}

} // namespace

std::vector<std::string> describe(const Launch &launch, const Plan &plan) {
  std::vector<std::string> lines;
  if (launch.schedule && launch.dataflow) {
    describeSystolic(*launch.dataflow, *launch.schedule, plan, lines);
  } else {
    std::vector<Expr> threads, serial;
    for (const NestLoop &loop : launch.nest.loops)
      (loop.serial ? serial : threads).push_back(loop.counter);
    lines.push_back("why      " + launch.whyParallel);
    lines.push_back(threads.empty() ? "threads  one" : "threads  one for each " + namesOf(threads));
    if (!serial.empty())
      lines.back() += ", running " + namesOf(serial) + " in order";
  }
  if (!launch.surveyed.empty())
    lines.push_back(fmt::format(
        "survey   a kernel first finds which part of {} is read, if it must be copied or could overlap an output",
        namesOf(launch.surveyed)));
  return lines;
}

std::string explain(const Plan &plan, const std::string &qualifier) {
  std::string text;
  std::vector<Expr> repeated, tables, written;
  explainSteps(plan.steps, plan, qualifier, repeated, text);
  for (const auto &[pointer, array] : plan.arrays) {
    if (array.table)
      tables.push_back(pointer);
    if (array.written)
      written.push_back(pointer);
  }
  text += fmt::format("  fp       {}\n", nameOf(plan.fp));
  if (!tables.empty())
    text += fmt::format("  tables   {}: kernel arguments, or shared memory if on the device\n", namesOf(tables));
  text += fmt::format("  checks   at each call, that nothing else overlaps {}\n", namesOf(written));
  for (const Check &check : plan.checks)
    text += fmt::format("           and it runs on the host if {}\n", check.reason);
  return text;
}

std::string toString(const Plan &plan) {
  static constexpr std::array kTouches = {"reads",  "reads within", "may read", "may read anywhere",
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
  forEachLaunch(plan.steps, [&](const Launch &launch) {
    text += fmt::format("  launch {}, line {}\n", nameOf(launch.mapping()), launch.nest.site().line);
    if (!launch.schedule || !launch.dataflow)
      return;
    const auto print = [&](std::string_view kind, const std::string &name, const auto &stage) {
      text += fmt::format("    {} {}: lead {}, held {}\n", kind, name, stage.lead, stage.held);
    };
    for (size_t i = 0; i < launch.dataflow->inputs.size(); ++i)
      print("input", launch.dataflow->inputs[i].array->name, launch.schedule->inputs[i]);
    for (const Stage &sum : launch.schedule->movingSums)
      print("moving", Fold::of(sum.value).variables[0].self->name, sum);
    for (const Stage &stage : launch.schedule->stages)
      print("stage", stage.value->name.empty() ? "partial" : stage.value->name, stage);
  });
  return text;
}

} // namespace systole
