// Plans in words.
#include "systole/IR/Plan.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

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

std::string describeHeld(const StageGraph &graph, const Schedule &schedule) {
  std::vector<std::string> parts;
  std::int64_t sums = 0;
  for (const Partial &partial : schedule.partials)
    sums += partial.isMoving ? (tripsOf(partial) - 1) * std::ssize(Fold::of(partial.value).variables) : partial.held;
  if (sums > 0)
    parts.push_back(counted(sums, "row") + " of partial results");
  std::vector<std::pair<std::string, int>> rows; // by name, which shared values may have in common
  for (size_t i = 0; i < graph.stages.size(); ++i) {
    const std::string &name = graph.stages[i].array->name;
    const auto known = std::ranges::find(rows, name, &std::pair<std::string, int>::first);
    (known != rows.end() ? *known : rows.emplace_back(name, 0)).second += schedule.stages[i].held;
  }
  for (const auto &[name, held] : rows)
    if (held > 0)
      parts.push_back(counted(held, "row") + " of " + name);
  std::vector<Expr> invariants;
  std::ranges::transform(graph.invariants, std::back_inserter(invariants), &Invariant::self);
  if (!invariants.empty())
    parts.push_back("the tile's own " + namesOf(invariants));
  if (parts.size() < 2)
    return parts.empty() ? "nothing" : parts[0];
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

void describeSystolic(const StageGraph &graph, const Schedule &schedule, const Plan &plan,
                      std::vector<std::string> &lines) {
  const std::vector<Expr> &axes = graph.axes;
  const bool isPacked = graph.halo == Halo::Packed;
  lines.push_back(fmt::format("lanes    along {}, {} each: a warp {}", axes[kLane]->name,
                              counted(schedule.cells, "cell"),
                              isPacked ? "takes as many images side by side as fit"
                                       : "writes " + counted(tileSizeOf(graph, schedule).columns, "column")));
  if (graph.cellsInWord > 1)
    lines.emplace_back("pairs    two cells in each register, with 16 bits for each");
  if (axes.size() > kMarch)
    lines.push_back(fmt::format("march    {} {} in tiles of up to {}, holding {}",
                                schedule.direction > 0 ? "down" : "up", axes[kMarch]->name,
                                counted(schedule.tileRows, "row"), describeHeld(graph, schedule)));
  if (axes.size() > kMiddle)
    lines.push_back(
        fmt::format("middle   {} of {} in each lane", counted(schedule.middleRows, "row"), axes[kMiddle]->name));
  if (axes.size() > kMiddle + 1)
    lines.push_back("batches  " + namesOf({axes.begin() + kMiddle + 1, axes.end()}));
  if (isPacked)
    lines.push_back("batches  " + namesOf({graph.packing.batches.rbegin(), graph.packing.batches.rend()}));

  const Work work = workPerRow(graph, schedule, plan);
  std::string step = counted(work.loads, "load") + ", " + counted(work.shuffles, "shuffle");
  if (work.fmas > 0)
    step += ", " + counted(work.fmas, "FMA");
  if (work.otherOperations > 0)
    step += ", " + counted(work.otherOperations, work.fmas > 0 ? "other operation" : "operation");
  lines.push_back(
      fmt::format("per step {}, {}; about {} registers", step, counted(work.stores, "store"), schedule.registers));

  std::vector<Expr> direct;
  for (const Expr read : collect(expressionsOf(graph), Op::Load))
    if (!read[0].is(Op::Table) && !plan.arrays.at(read[0]).table)
      direct.push_back(read[0]);
  if (!direct.empty())
    lines.push_back(fmt::format(
        "direct   reads of {} go to memory cell by cell: they are not at fixed offsets, or the data decides on them",
        namesOf(direct)));
  if (isPacked)
    lines.push_back(fmt::format("border   is part of the march: {} is loaded by the source's own rule",
                                graph.stages[0].array->name));
  if (graph.packing.isInDoubt)
    lines.emplace_back(
        "zeros    stand in for missing terms; a sum that this may have changed is done again as written");
  if (graph.hasRim && graph.halo == Halo::Loaded)
    lines.emplace_back("rim      cells that the border rule affects run the loop's own body, one per thread");
}

/// How far beyond the cells that are written each array is read: what a neighbouring sub-grid must supply.
void describeHalos(const StageGraph &graph, int steps, std::vector<std::string> &lines) {
  Cone earlier = {};
  for (int step = 1; step < steps; ++step)
    earlier = earlier + graph.cone();
  std::map<Expr, Cone> halos;
  for (const Stage &stage : graph.stages)
    if (!stage.value && !stage.element)
      halos[stage.array].include(stage.cone + earlier);
  for (const auto &[array, halo] : halos) {
    std::vector<std::string> sides;
    for (size_t axis = 0; axis < std::min<size_t>(graph.axes.size(), 3); ++axis)
      if (halo.at(axis).width() > 1)
        sides.push_back(fmt::format("{} before and {} after along {}", -halo.at(axis).min, halo.at(axis).max,
                                    graph.axes[axis]->name));
    if (!sides.empty())
      lines.push_back(fmt::format("halo     {}: {}", array->name, fmt::join(sides, ", ")));
  }
}

/// Only arrays that change and are read travel again. Corners have messages of their own.
std::string describeHalos(const HostLoop::Grid &grid) {
  std::int64_t bytes = 0, messages = 1;
  std::vector<std::string> exchanged;
  for (const HostLoop::Grid::Array &array : grid.arrays) {
    if (array.read.empty() || (array.written.empty() && array.next == array.source))
      continue;
    bytes += array.cellBytes;
    if (array.read != HostLoop::Grid::Margin(array.read.size()))
      exchanged.push_back(array.source->name);
  }
  for (size_t axis = 0; axis < grid.axes.size(); ++axis)
    messages *= 3;
  return fmt::format("halos    if the grid is {}D and large enough{}{}, a pass of K steps, at most 63, sends up to {} "
                     "messages, with {} x (K + 1) bytes for each ghost cell that has a neighbour",
                     grid.axes.size(), exchanged.empty() ? "" : ", and every step exchanges ",
                     fmt::join(exchanged, " and "), messages - 1, bytes);
}

std::string wordsFor(const Alternative &alternative) {
  std::vector<int> sides = alternative.cells;
  for (size_t axis = 0; axis < sides.size(); ++axis)
    sides[axis] *= stationaryThreads(sides.size(), axis);
  switch (alternative.kind) {
  case Alternative::Fused:
    return "passes of " + counted(alternative.depth, "step");
  case Alternative::Stationary:
    return fmt::format("tiles of {} that stand still", fmt::join(sides, " x "));
  case Alternative::Sweeps:
    return "nest by nest";
  case Alternative::Parallel:
    break;
  }
  return alternative.latencyPerCell > 0 ? "one thread for each line" : "one thread for each cell";
}

/// Those after the first, numbered as for SYSTOLE_PLAN.
void describeAlternatives(const Alternatives &alternatives, std::vector<std::string> &lines) {
  std::vector<std::string> others;
  for (size_t i = 1; i < alternatives.size(); ++i)
    others.push_back(fmt::format("({}) {}", i + 1, wordsFor(alternatives[i])));
  if (!others.empty())
    lines.push_back(fmt::format("plans    if {} to be faster: {}", alternatives.areTimed ? "timed" : "predicted",
                                fmt::join(others, ", ")));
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
    describeSystolic(systolic->graph, systolic->schedule, plan, lines);
  } else if (const auto *scatter = launch.as<Scatter>()) {
    lines.emplace_back(
        !scatter->changes.empty()
            ? "scatter  its updates commute; each block gathers its own in shared memory, if the array fits"
        : !isFalse(scatter->isSharedOut)
            ? "scatter  each element belongs to one warp, which makes its stores in the list's order"
            : "scatter  one warp takes the whole list in order, since an entry may read what another stores");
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
  const auto mayBeSurveyed = [&](Expr array) { return !plan.arrays.at(array).refusesSurvey; };
  if (std::ranges::any_of(launch.inspected, mayBeSurveyed))
    lines.push_back(fmt::format("survey   {} finds which part of {} is {}",
                                launch.isSurveyed ? "once in each call, a kernel" : "a kernel first",
                                namesOf(launch.inspected),
                                launch.is<Scatter>() ? "touched" : "read, unless the call can take all that may be"));
  if (launch.part)
    lines.push_back(
        fmt::format("shares   a kernel with the thin nest {}; those that need nothing of each other share a launch",
                    launch.part->isFirst ? "after" : "before"));
  if (const StageGraph *graph = launch.graph())
    describeHalos(*graph, 1, lines);
  if (launch.isBeside)
    lines.emplace_back("beside   the nest before, on a second stream, since neither needs the other");
  describeAlternatives(launch.alternatives, lines);
  return lines;
}

std::vector<std::string> describe(const Fusion &fusion, const Plan &plan) {
  const StageGraph &graph = fusion.graph;
  const Schedule &schedule = fusion.schedule;
  std::vector<std::string> lines;
  if (fusion.sites.size() > 1) {
    std::vector<unsigned> numbers(fusion.sites.size());
    std::ranges::transform(fusion.sites, numbers.begin(), &Site::line);
    lines.push_back(fmt::format("fuses    the nests at lines {}", fmt::join(numbers, ", ")));
  }
  if (graph.repeats)
    lines.push_back(fmt::format(
        "steps    {} in each pass over memory; a remainder takes shorter passes, or single sweeps", schedule.steps));
  if (fusion.batch)
    lines.push_back("batches  " + fusion.batch->counter->name);
  if (graph.repeats && plan.hostLoop)
    lines.emplace_back(
        plan.hostLoop->looksAhead
            ? "calls    a pass runs before the loop on the host asks for its steps, and keeps the results of each"
            : "calls    those of the loop on the host wait, until it needs an array or a result");
  if (graph.repeats && plan.hostLoop && plan.hostLoop->grid)
    lines.push_back(describeHalos(*plan.hostLoop->grid));
  if (!fusion.scalars.empty())
    lines.emplace_back(
        "reduces  each warp leaves a total for each step, and a kernel after each pass does the algebra");
  describeSystolic(graph, schedule, plan, lines);
  if (graph.axes.size() > kMiddle)
    lines.push_back(fmt::format("block    {} write {} of {}, and exchange the rest in shared memory",
                                counted(schedule.warps, "warp"), counted(tileSizeOf(graph, schedule).middleRows, "row"),
                                graph.axes[kMiddle]->name));
  if (const int last = fusion.trailingSteps; !fusion.unstored.empty())
    lines.push_back(fmt::format("unstored {}{}", namesOf(fusion.unstored),
                                last == 0   ? ""
                                : last == 1 ? ", until the last step"
                                            : fmt::format(", until the last {} steps", last)));
  std::vector<Expr> wrapped;
  for (const Axis axis : {kLane, kMiddle, kMarch})
    if (fusion.rim.wraps.at(axis))
      wrapped.push_back(graph.axes[axis]);
  if (std::ranges::any_of(graph.stages, &Stage::hasBorder))
    lines.emplace_back("border   tiles that meet the fixed border take its cells from the arrays");
  if (graph.hasRim)
    lines.push_back(
        fmt::format("rim      a second kernel runs the loops' own statements near the border, on patches in "
                    "{} memory{}",
                    fusion.patchesAreShared ? "shared" : "global",
                    wrapped.empty() ? "" : " that wrap around along " + namesOf(wrapped)));
  for (const Update &update : fusion.rim.updates)
    if (update.list)
      lines.push_back(
          fmt::format("list     the rim takes a hole around each {} of line {}; steps run one by one if they are "
                      "too many, or one lies outside the sweep",
                      update.observes ? "receiver" : "source", update.body.stores.front().site.line));
  std::vector<Expr> inPlace;
  for (const Buffer &buffer : fusion.rim.buffers)
    if (buffer.hasFringes)
      inPlace.push_back(buffer.array);
  if (!inPlace.empty())
    lines.push_back(fmt::format("in place {}; cells that other blocks read wait aside, until a last kernel copies them",
                                namesOf(inPlace)));
  describeHalos(graph, schedule.steps, lines);
  describeAlternatives(fusion.alternatives, lines);
  return lines;
}

std::string toString(const Plan &plan) {
  static constexpr std::array kTouches = {"reads",  "reads within", "speculates", "may read", "may read anywhere",
                                          "writes", "may write",    "distinct",   "scatters"};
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
  const auto printAlternatives = [&](const Alternatives &alternatives) {
    for (const Alternative &other : alternatives | std::views::drop(1))
      text += fmt::format("    or {}\n", wordsFor(other));
  };
  const auto printLags = [&](const StageGraph &graph, const Schedule &schedule) {
    const auto print = [&](std::string_view kind, const std::string &name, const auto &stage) {
      text += fmt::format("    {} {}: lead {}, held {}\n", kind, name, stage.lead, stage.held);
    };
    for (size_t i = 0; i < graph.stages.size(); ++i)
      print(graph.stages[i].value ? "stage" : "input", graph.stages[i].array->name, schedule.stages[i]);
    for (const Partial &partial : schedule.partials)
      if (partial.isMoving)
        print("moving", Fold::of(partial.value).variables[0].self->name, partial);
      else
        print("partial", partial.value->name.empty() ? "result" : partial.value->name, partial);
  };
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    text += fmt::format("  launch {}, line {}{}\n", nameOf(launch.mapping()), launch.nest.site().line,
                        launch.isBeside                        ? ", beside the one before"
                        : launch.part && !launch.part->isFirst ? ", in the kernel of the one before"
                                                               : "");
    if (const auto *systolic = launch.as<Systolic>())
      printLags(systolic->graph, systolic->schedule);
    printAlternatives(launch.alternatives);
  });
  forEachFusion(plan.commands, [&](const Fusion &fusion) {
    text += fmt::format("  fusion, line {}, if {}\n", fusion.sites[0].line, toString(fusion.applies));
    printLags(fusion.graph, fusion.schedule);
    printAlternatives(fusion.alternatives);
  });
  return text;
}

} // namespace systole
